#include "pipeline/memory_budget.hpp"

#include <algorithm>
#include <chrono>

namespace sparkwatch {

bool MemoryShare::try_grow(int64_t bytes) {
  const std::scoped_lock lock(budget_.mutex_);
  const int64_t counted = budget_.held_ - (budget_.unlimited_ == nullptr ? 0 : budget_.unlimited_->held_);
  if (counted + bytes > budget_.limit_ && !become_unlimited()) return false;
  held_ += bytes;
  budget_.held_ += bytes;
  return true;
}

bool MemoryShare::try_become_unlimited() {
  const std::scoped_lock lock(budget_.mutex_);
  return become_unlimited();
}

bool MemoryShare::become_unlimited() {
  const MemoryShare* holder = budget_.unlimited_;
  const bool is_free =
      holder == nullptr || (holder->waiting_since_ && steady_now() - *holder->waiting_since_ > std::chrono::seconds(1));
  if (is_free && may_become_unlimited) budget_.unlimited_ = this;
  return budget_.unlimited_ == this;
}

void MemoryShare::shrink_to(int64_t bytes) {
  const std::scoped_lock lock(budget_.mutex_);
  const int64_t freed = std::max<int64_t>(held_ - bytes, 0);
  held_ -= freed;
  budget_.held_ -= freed;
  if (budget_.unlimited_ == this && (held_ == 0 || budget_.held_ <= budget_.limit_)) budget_.unlimited_ = nullptr;
}

void MemoryShare::set_waiting_for_source(bool waiting) {
  const std::scoped_lock lock(budget_.mutex_);
  waiting_since_ = waiting ? std::optional(waiting_since_.value_or(steady_now())) : std::nullopt;
}

}  // namespace sparkwatch
