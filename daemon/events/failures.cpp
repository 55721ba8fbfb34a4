#include "events/failures.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <initializer_list>

#include "model/text.hpp"
#include "plan/dialect.hpp"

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

struct LossRule {
  RE2 pattern;
  std::optional<FailureKind> kind;  // empty if the executor was let go on purpose
};

// The first that matches applies. What the cluster manager says comes before the exit code, since a container that is
// killed for any reason exits with 137, which Spark calls a "possible container OOM".
const auto& loss_rules() {
  constexpr auto kBytes = RE2::Latin1;
  static const std::array<LossRule, 7> kRules{{
      {{R"(OOMKilled|low on resource: (\[)?memory|MemoryPressure|(?i:memory limit)|(status|code):? -10[34]\b)", kBytes},
       FailureKind::out_of_memory},
      {{R"(ephemeral[ -](local )?storage|(?i:emptydir) volume|DiskPressure|low on resource: (\[)?(inodes|nodefs|imagefs)|)"
        R"(No space left on device|Disk quota exceeded|(local|log)-dirs (are bad|usable space)|(status|code):? (-101|53)\b)",
        kBytes},
       FailureKind::disk_full},
      {{R"((?i:preempt|decommission|spot instance|node ?shutdown|node is shutting down)|on a \*lost\* node|)"
        R"(reason: (Shutdown|NodeLost|EvictionByEvictionAPI|DeletionByTaintManager)|(status|code):? -102\b)",
        kBytes},
       FailureKind::preempted},
      // 52 is Spark's own code for a full heap. YARN quotes the command line, with its -XX:OnOutOfMemoryError.
      {{R"(\bOutOfMemory|(status|code)(:| is)? 52\b)", kBytes}, FailureKind::out_of_memory},
      {{R"(brief reason: Evicted|termination reason: \w|deleted by a user)", kBytes}, FailureKind::executor_lost},
      // With no other word on it, the kernel's kill is nearly always for memory.
      {{R"((\b|_)OOM|(status|code)(:| is)? 137\b)", kBytes}, FailureKind::out_of_memory},
      {{R"(killed by driver|explicit termination request|[Ii]dle|cluster termination|autoscal)", kBytes}, std::nullopt},
  }};
  return kRules;
}

}  // namespace

Failure failure_from_exception(std::string_view class_name, std::string_view description) {
  if (class_name.find("Gpu") != std::string_view::npos && class_name.ends_with("OOM"))
    return {FailureKind::gpu_out_of_memory};
  if (mentions(class_name, {"OutOfMemory", "OOM"}) ||
      mentions(description, {"OutOfMemoryError", "MemoryError", "GC overhead limit"}) ||
      reports_native_memory_shortage(description)) {
    return {FailureKind::out_of_memory};
  }
  if (mentions(description, {"No space left on device", "Disk quota exceeded"})) return {FailureKind::disk_full};
  return {FailureKind::exception, std::string(is_class_name(class_name) ? class_name : "")};
}

std::optional<Failure> failure_from_executor_loss(std::string_view reason) {
  for (const auto& [pattern, kind] : loss_rules()) {
    if (RE2::PartialMatch({reason.data(), reason.size()}, pattern))
      return kind ? std::optional(Failure{*kind}) : std::nullopt;
  }
  return Failure{FailureKind::executor_lost};
}

}  // namespace sparkwatch::events
