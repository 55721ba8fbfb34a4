#include "web/credentials.hpp"

#include <crypt.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <spdlog/spdlog.h>
#include <strings.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <vector>

namespace sparkwatch {
namespace {

constexpr const char* kPasswordUser = "sparkwatch";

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

// `salt` also names the method, and may be an earlier hash. Empty on failure.
std::string crypt_hash(const std::string& password, const std::string& salt) {
  const auto scratch = std::make_unique<crypt_data>();
  const char* computed = crypt_rn(password.c_str(), salt.c_str(), scratch.get(), sizeof(crypt_data));
  return computed == nullptr ? "" : computed;
}

bool matches(const std::string& password, const std::string& hash) {
  const std::string computed = crypt_hash(password, hash);
  return computed.size() == hash.size() && CRYPTO_memcmp(computed.data(), hash.data(), hash.size()) == 0;
}

// bcrypt, SHA-crypt or yescrypt. This also keeps a plain password from being taken for an old DES hash.
bool is_strong_hash(const std::string& hash) {
  const bool known =
      hash.starts_with("$2") || hash.starts_with("$5$") || hash.starts_with("$6$") || hash.starts_with("$y$");
  return known && crypt_checksalt(hash.c_str()) != CRYPT_SALT_INVALID;
}

std::vector<std::string> trimmed_lines(const std::string& path) {
  std::ifstream file(path);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
    lines.push_back(line.erase(line.find_last_not_of(" \t\r") + 1));
  }
  if (!file.eof()) throw std::runtime_error(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  return lines;
}

}  // namespace

Credentials::Credentials(const std::string& users_path, const std::string& password_path) {
  if (!users_path.empty()) read_users(users_path);
  if (!password_path.empty()) read_password(password_path);
}

void Credentials::read_users(const std::string& path) {
  int number = 0;
  for (const std::string& line : trimmed_lines(path)) {
    ++number;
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
  if (hashes_.empty()) throw std::runtime_error(path + " lists no users");
}

void Credentials::read_password(const std::string& path) {
  std::vector<std::string> lines = trimmed_lines(path);
  std::erase(lines, "");
  std::array<char, CRYPT_GENSALT_OUTPUT_SIZE> salt{};
  crypt_gensalt_rn("$6$", 0, nullptr, 0, salt.data(), salt.size());
  const std::string hash = lines.size() == 1 ? crypt_hash(lines.front(), salt.data()) : "";
  if (!is_strong_hash(hash)) throw std::runtime_error(path + " must hold one password, of under 512 bytes");
  if (!hashes_.emplace(kPasswordUser, hash).second) {
    throw std::runtime_error(
        fmt::format("the user `{}` has a password in credentials_file and in {}", kPasswordUser, path));
  }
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

void generate_password(const std::string& path) {
  std::array<uint8_t, 16> random{};
  std::string draft = path + ".XXXXXX";  // so that a full disk leaves no empty password behind
  const int file = getentropy(random.data(), random.size()) == 0 ? mkstemp(draft.data()) : -1;
  const std::string line = fmt::format("{:02x}\n", fmt::join(random, ""));
  const bool saved = file >= 0 && write(file, line.data(), line.size()) == std::ssize(line) && fsync(file) == 0 &&
                     rename(draft.c_str(), path.c_str()) == 0;
  const int cause = errno;
  close(file);
  if (!saved) {
    unlink(draft.c_str());
    throw std::runtime_error(fmt::format("cannot write a password to {}: {}", path, std::strerror(cause)));
  }
  spdlog::info("generated a password for the user `{}` in {}", kPasswordUser, path);
}

}  // namespace sparkwatch
