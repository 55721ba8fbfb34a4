#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/stage.hpp"

namespace sparkwatch {

// Why a Spark job, a query or a stream ended early.
struct Error {
  // What was too much for the driver, if the error points there.
  enum class OnDriver : uint8_t { nothing, results, broadcast };

  FailureKind kind = FailureKind::other;
  OnDriver on_driver = OnDriver::nothing;
  bool cancelled = false;  // stopped from outside
  std::string name;        // Spark's error class, or the exception's class
  std::string message;     // masked and bounded, but it can quote data, so never send it anywhere
};

// Why a run, or one of its streams, did not do its work.
struct RunFailure {
  enum class Sign : uint8_t {
    error,
    exit_code,  // and nothing else
    no_executors,
    silence,       // so long that the driver must be gone
    idle_timeout,  // with work open, which a very long task could also explain
  };

  Sign sign = Sign::error;
  Timestamp time = 0;
  Error error;
  int64_t exit_code = 0;
  int64_t silent_ms = 0;
  std::optional<int64_t> execution_id;
  std::optional<int32_t> stage_id;
  int32_t stage_attempt = 0;
  std::string stream_id;  // empty unless a stream failed
  std::string stream_name;
  int64_t occurrences = 1;
};

}  // namespace sparkwatch
