#include "remote/store_fault.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <array>

#include "model/text.hpp"

namespace sparkwatch {
namespace {

using FaultKind = StoreFault::Kind;

struct KnownFault {
  const char* signs;  // STATUS stands for the ways in which the SDKs lead up to an HTTP status
  FaultKind kind;
  const char* cause;
};

// The first that fits counts. A refused HEAD has no body, so there a status is all that there is to go by.
constexpr auto kKnownFaults = std::to_array<KnownFault>({
    {"didn't find section in config", FaultKind::lasting,
     "no such local path, and rclone has no remote of that name; `rclone listremotes` shows those that it has"},
    {"no such host", FaultKind::passing, "the store's host name is unknown; check the endpoint and the path style"},
    {"x509:", FaultKind::lasting, "the store's TLS certificate is not trusted; name its authority in SSL_CERT_FILE"},
    {"HTTP response to HTTPS client|does not look like a TLS handshake", FaultKind::lasting,
     "the endpoint speaks plain HTTP; give it with http://"},
    {"NoCredentialProviders|failed to refresh cached credentials|could not find default "
     "credentials|DefaultAzureCredential",
     FaultKind::credentials,
     "no usable credentials were found in Spark's settings, the environment or the cloud's usual places"},
    {"ExpiredToken|TokenRefreshRequired|(?i:token (has |is )?expired)|Signed expiry time|not valid in the specified "
     "time",
     FaultKind::credentials, "the credentials have expired; renew them"},
    {"RequestTimeTooSkewed|Request date header too old", FaultKind::lasting,
     "the store says that this machine's clock is wrong"},
    {"SlowDown|ServerBusy|[rR]ateLimitExceeded|TooManyRequests|Throttl|STATUS429", FaultKind::passing,
     "the store is throttling requests; a longer watch.remote_poll_interval makes fewer"},
    {"STATUS503", FaultKind::passing, "the store is throttling requests or is unavailable (HTTP 503)"},
    {"InvalidAccessKeyId|SignatureDoesNotMatch|InvalidToken|AuthenticationFailed|InvalidAuthenticationInfo|invalid_"
     "grant|STATUS401",
     FaultKind::credentials, "the store does not accept the credentials: they are wrong, revoked or expired"},
    {"InvalidObjectState|in GLACIER|BlobArchived|archive tier", FaultKind::lasting,
     "it is in an archive tier, and must be restored before it can be read"},
    {"AccessDenied|Authorization(PermissionMismatch|Failure)|STATUS403", FaultKind::credentials,
     "access is denied: the credentials are wrong or expired, or may not list and read there"},
    {"PermanentRedirect|AuthorizationHeaderMalformed|BucketRegionError|STATUS301", FaultKind::lasting,
     "the bucket is in another region; set fs.s3a.endpoint.region or AWS_REGION"},
    {"BadRequest: Bad Request", FaultKind::credentials,
     "the store refuses the request (HTTP 400), as it does when credentials have expired or the region is wrong"},
    {"directory not found|NoSuchBucket|ContainerNotFound", FaultKind::no_folder, "No such file or directory"},
    {"object not found", FaultKind::lasting, "No such file or directory"},
    {"connection refused|no route to host|network is unreachable", FaultKind::passing,
     "the store cannot be reached; check that it is up, and the endpoint"},
    {"i/o timeout|deadline exceeded|timeout awaiting|handshake timeout", FaultKind::passing,
     "the store does not answer in time"},
    {R"(connection reset|broken pipe|\bEOF\b|closed idle connection)", FaultKind::passing,
     "the store broke off the connection"},
    {"STATUS5\\d\\d", FaultKind::passing, "the store reports an internal error"},
});

bool shows(const std::string& error, std::string signs) {
  RE2::GlobalReplace(&signs, "STATUS",
                     "(?:[sS]tatus ?[cC]ode: |RESPONSE |RESPONSE Status: |googleapi: Error |response code )");
  return RE2::PartialMatch(error, RE2(signs, RE2::Latin1));
}

// A store's own words can repeat what it was sent, and end in an id that differs each time.
std::string without_secrets(std::string error, const RcloneRemote& remote) {
  constexpr size_t kLongest = 300;
  for (const std::string& secret : remote.secrets)
    RE2::GlobalReplace(&error, RE2(RE2::QuoteMeta(secret), RE2::Latin1), "...");
  RE2::GlobalReplace(&error, R"((://)[^/\s]*@)", R"(\1)");
  RE2::GlobalReplace(&error, R"(\?[^\s"]+)", "");
  RE2::GlobalReplace(&error, R"((?is)(,? *(request ?id|host ?id|authorization:|time:)|\n-{10}).*?(,|$))", "");
  RE2::GlobalReplace(&error, R"([\w+=%-]{32,}|\b[0-9A-Fa-f]{12,}\b)", "...");
  RE2::GlobalReplace(&error, R"([\s\pC]+)", " ");
  RE2::Replace(&error, "^(error in ListJSON|failed to (find object|make Fs|open source object)): ", "");
  return std::string(trimmed(error.substr(0, kLongest)));
}

}  // namespace

StoreFault fault_from(const std::string& error, const RcloneRemote& remote) {
  for (const KnownFault& known : kKnownFaults) {
    if (!shows(error, known.signs)) continue;
    // In a bucket a folder is only the start of some names, so it cannot be what is missing.
    if (known.kind == FaultKind::no_folder && !remote.bucket.empty()) {
      return {FaultKind::lasting,
              fmt::format("the {} does not exist; check its name, and the endpoint", remote.bucket)};
    }
    return {known.kind, known.cause};
  }
  return {FaultKind::lasting, "rclone says: " + without_secrets(error, remote)};
}

}  // namespace sparkwatch
