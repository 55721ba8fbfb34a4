#include "api/links.hpp"

#include <fmt/format.h>

#include "http/url.hpp"

namespace sparkwatch {

HistoryLinks::HistoryLinks(const std::string& server, const Run& run) {
  if (server.empty() || run.id.empty()) return;
  base_ = fmt::format("{}/history/{}", server, url_escaped(run.id));
  if (run.attempt) base_ += "/" + url_escaped(*run.attempt);
}

HistoryLinks::Link HistoryLinks::run() const { return page("/jobs/"); }

HistoryLinks::Link HistoryLinks::query(std::optional<int64_t> execution_id) const {
  return execution_id ? page(fmt::format("/SQL/execution/?id={}", *execution_id)) : std::nullopt;
}

HistoryLinks::Link HistoryLinks::job(std::optional<int64_t> job_id) const {
  return job_id ? page(fmt::format("/jobs/job/?id={}", *job_id)) : std::nullopt;
}

HistoryLinks::Link HistoryLinks::stage(int32_t id, int32_t attempt) const {
  return page(fmt::format("/stages/stage/?id={}&attempt={}", id, attempt));
}

HistoryLinks::Link HistoryLinks::page(const std::string& path) const {
  return base_.empty() ? std::nullopt : Link(base_ + path);
}

std::string finding_url(const std::string& external_url, uint64_t application_key, int64_t query_key,
                        const std::string& finding_id) {
  return fmt::format("{}/#/query?application={}&query={}&finding={}", external_url, key_text(application_key),
                     query_key, finding_id);
}

std::string key_text(uint64_t application_key) { return fmt::format("{:016x}", application_key); }

}  // namespace sparkwatch
