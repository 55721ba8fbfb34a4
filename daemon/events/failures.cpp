#include "events/failures.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>

#include "model/text.hpp"

namespace sparkwatch::events {
namespace {

bool mentions(std::string_view message, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return contains(message, phrase); });
}

bool is_class_name(std::string_view name) {
  constexpr size_t kLongest = 200;
  return name.size() <= kLongest && std::ranges::all_of(name, [](unsigned char letter) {
           return std::isalnum(letter) != 0 || letter == '.' || letter == '$' || letter == '_';
         });
}

}  // namespace

Failure failure_from_exception(std::string_view class_name, std::string_view description) {
  if (class_name.find("Gpu") != std::string_view::npos && class_name.ends_with("OOM"))
    return {FailureKind::gpu_out_of_memory};
  if (mentions(class_name, {"OutOfMemory", "OOM"}) ||
      mentions(description, {"OutOfMemoryError", "MemoryError", "GC overhead limit"})) {
    return {FailureKind::out_of_memory};
  }
  if (mentions(description, {"No space left on device", "Disk quota exceeded"})) return {FailureKind::disk_full};
  return {FailureKind::exception, std::string(is_class_name(class_name) ? class_name : "")};
}

std::optional<Failure> failure_from_executor_loss(std::string_view reason) {
  if (mentions(reason, {"preempt", "Preempt", "ecommission", "spot instance", "on a *lost* node"})) {
    return Failure{FailureKind::preempted};
  }
  // 52 is Spark's own exit code for a full heap; 137 is the kernel's kill, which is nearly always for memory.
  if (mentions(reason, {"memory limit", "OOM", "OutOfMemory", "code 52", "code: 52", "status: 52", "code 137",
                        "code: 137", "code is 137", "status: 137"})) {
    return Failure{FailureKind::out_of_memory};
  }
  if (mentions(reason,
               {"killed by driver", "explicit termination request", "idle", "Idle", "cluster termination", "autoscal"}))
    return std::nullopt;
  return Failure{FailureKind::executor_lost};
}

}  // namespace sparkwatch::events
