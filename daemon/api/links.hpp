#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/run.hpp"

namespace sparkwatch {

// An application's pages in the History Server. A link that cannot work is empty.
class HistoryLinks {
 public:
  using Link = std::optional<std::string>;

  // `server` has no final slash, and is empty if there is none.
  HistoryLinks(const std::string& server, const Run& run);

  [[nodiscard]] Link run() const;
  [[nodiscard]] Link query(std::optional<int64_t> execution_id) const;
  [[nodiscard]] Link job(std::optional<int64_t> job_id) const;
  [[nodiscard]] Link stage(int32_t id, int32_t attempt) const;

 private:
  [[nodiscard]] Link page(const std::string& path) const;

  std::string base_;
};

// Our own page of a query, with a finding selected.
std::string finding_url(const std::string& external_url, uint64_t application_key, int64_t query_key,
                        const std::string& finding_id);

// An application's key as links and the API spell it.
std::string key_text(uint64_t application_key);

}  // namespace sparkwatch
