#include "web/credentials.hpp"

#include <crypt.h>
#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <strings.h>

#include <cstring>
#include <fstream>
#include <memory>
#include <stdexcept>

namespace sparkwatch {
namespace {

unsigned char* bytes_of(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

// "user:password", or nothing.
std::string decode_basic(std::string_view authorization) {
  constexpr std::string_view kScheme = "Basic ";
  if (authorization.size() < kScheme.size() || strncasecmp(authorization.data(), kScheme.data(), kScheme.size()) != 0) {
    return {};
  }
  std::string encoded(authorization.substr(kScheme.size()));
  std::string decoded(encoded.size(), '\0');
  if (EVP_DecodeBlock(bytes_of(decoded), bytes_of(encoded), static_cast<int>(encoded.size())) < 0) return {};
  return decoded.substr(0, decoded.find('\0'));
}

std::string digest_of(std::string text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(bytes_of(text), text.size(), bytes_of(digest));
  return digest;
}

bool matches(const std::string& password, const std::string& hash) {
  const auto scratch = std::make_unique<crypt_data>();
  const char* computed = crypt_r(password.c_str(), hash.c_str(), scratch.get());
  return computed != nullptr && std::strlen(computed) == hash.size() &&
         CRYPTO_memcmp(computed, hash.data(), hash.size()) == 0;
}

// bcrypt, SHA-crypt or yescrypt. This also keeps a plain password from being taken for an old DES hash.
bool is_strong_hash(const std::string& hash) {
  const bool known =
      hash.starts_with("$2") || hash.starts_with("$5$") || hash.starts_with("$6$") || hash.starts_with("$y$");
  return known && crypt_checksalt(hash.c_str()) != CRYPT_SALT_INVALID;
}

}  // namespace

Credentials::Credentials(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  for (int number = 1; std::getline(file, line); ++number) {
    if (line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
    line.erase(line.find_last_not_of(" \t\r") + 1);
    if (line.empty() || line.starts_with('#')) continue;
    const size_t colon = line.find(':');
    if (colon == std::string::npos || !is_strong_hash(line.substr(colon + 1))) {
      throw std::runtime_error(fmt::format(
          "{}:{}: expected `user:hash`, with a hash from `htpasswd -B` or `openssl passwd -6`", path, number));
    }
    if (!hashes_.emplace(line.substr(0, colon), line.substr(colon + 1)).second) {
      throw std::runtime_error(fmt::format("{}:{}: this user is listed twice", path, number));
    }
  }
  if (!file.eof()) throw std::runtime_error(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  if (hashes_.empty()) throw std::runtime_error(path + " lists no users");
}

bool Credentials::accept(std::string_view authorization) {
  const std::string login = decode_basic(authorization);
  const size_t colon = login.find(':');
  if (colon == std::string::npos) return false;
  const std::string digest = digest_of(login);
  if (const std::scoped_lock lock(mutex_); accepted_.contains(digest)) return true;

  // An unknown user costs a hash as well, so that timing does not tell who exists.
  const auto user = hashes_.find(login.substr(0, colon));
  const bool right = matches(login.substr(colon + 1), (user == hashes_.end() ? hashes_.begin() : user)->second);
  if (!right || user == hashes_.end()) return false;
  const std::scoped_lock lock(mutex_);
  // bcrypt ignores the end of a long password, so one user can have many.
  if (accepted_.size() > 2 * hashes_.size()) accepted_.clear();
  accepted_.insert(digest);
  return true;
}

}  // namespace sparkwatch
