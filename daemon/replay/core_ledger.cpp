#include "replay/core_ledger.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "model/statistics.hpp"

namespace sparkwatch {

int64_t CoreLedger::ExecutorUse::allocated() const { return std::max<int64_t>(was_added ? cores : running, 0); }

int64_t CoreLedger::ExecutorUse::busy() const { return std::clamp<int64_t>(running, 0, allocated()); }

void CoreLedger::Totals::advance(Timestamp to) {
  if (to <= time) return;
  // A year at a time is more than any log leaves between events, and keeps the products in range.
  const int64_t ms = std::min<int64_t>(to - std::exchange(time, to), int64_t{1} << 35);
  const auto charge = [ms](int64_t& sum, int64_t cores) {
    sum = saturating_add(sum, std::min<int64_t>(cores, 1 << 24) * ms);
  };
  charge(busy_ms, busy);
  int64_t idle = allocated - busy;
  const auto blame = [&](Idle reason, int64_t cores) {
    cores = std::clamp<int64_t>(cores, 0, idle);
    charge(idle_ms[static_cast<size_t>(reason)], cores);
    idle -= cores;
  };
  blame(Idle::scheduling, unfinished - busy);
  if (busy == 0 && unfinished <= 0) return blame(queries > 0 ? Idle::driver : Idle::no_job, idle);
  if (queries <= 0) return blame(Idle::no_job, idle);
  blame(Idle::few_tasks, allocated - planned);
  blame(Idle::tail, idle);
}

void CoreLedger::Totals::apply(const Change& change) {
  advance(change.time);
  if (change.what == What::queries) queries += change.amount;
  if (change.what == What::planned) planned += change.amount;
  if (change.what == What::unfinished) unfinished += change.amount;
  if (change.what != What::executor && change.what != What::running) return;
  if (std::ssize(executors) <= change.executor) executors.resize(change.executor + 1);
  ExecutorUse& executor = executors[change.executor];
  allocated -= executor.allocated();
  busy -= executor.busy();
  (change.what == What::running ? executor.running : executor.cores) += change.amount;
  executor.was_added |= change.what == What::executor && change.amount > 0;
  allocated += executor.allocated();
  busy += executor.busy();
}

void CoreLedger::add(const Change& change) {
  unsorted_.push_back(change);
  if (unsorted_.size() < most_unsorted_) return;
  std::ranges::stable_sort(unsorted_, {}, &Change::time);
  const auto kept = unsorted_.begin() + std::ssize(unsorted_) / 2;
  std::for_each(unsorted_.begin(), kept, [this](const Change& each) { totals_.apply(each); });
  unsorted_.erase(unsorted_.begin(), kept);
}

void CoreLedger::add_task(const Task& task, int32_t cpus) {
  double left = static_cast<double>(task.duration_ms) * cpus;
  const auto take = [&](Busy part, double ms) {
    ms = std::clamp(ms, 0.0, left);
    task_parts_ms_[static_cast<size_t>(part)] += ms;
    left -= ms;
  };
  if (!task.succeeded()) return take(Busy::failed, left);
  take(Busy::overhead, left - static_cast<double>(task.run_ms) * cpus);
  take(Busy::cpu, task.cpu_ms);
  take(Busy::gc, static_cast<double>(task.gc_ms) * cpus);
  take(Busy::fetch_wait, static_cast<double>(task.fetch_wait_ms) * cpus);
  take(Busy::other, left);
}

void CoreLedger::fill(Account& account, Timestamp end) const {
  Totals totals = totals_;
  std::vector<Change> changes = unsorted_;
  std::ranges::stable_sort(changes, {}, &Change::time);
  for (const Change& change : changes) {
    if (change.time < end) totals.apply(change);
  }
  totals.advance(end);
  account.busy_core_ms = totals.busy_ms;
  account.idle_core_ms = totals.idle_ms;
  account.allocated_core_ms = std::accumulate(totals.idle_ms.begin(), totals.idle_ms.end(), totals.busy_ms);

  // Logged times overlap a little, so tasks can add up to more than was busy. Tasks without an end add up to less.
  const double of_tasks = std::accumulate(task_parts_ms_.begin(), task_parts_ms_.end(), 0.0);
  const double fit = std::min(static_cast<double>(totals.busy_ms) / std::max(of_tasks, 1.0), 1.0);
  int64_t left = totals.busy_ms;
  for (size_t part = 0; part < task_parts_ms_.size(); ++part) {
    left -= account.busy_parts_ms[part] = std::min(static_cast<int64_t>(task_parts_ms_[part] * fit), left);
  }
  account.busy_parts_ms[static_cast<size_t>(Busy::other)] += left;
}

}  // namespace sparkwatch
