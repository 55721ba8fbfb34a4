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
  if (allocated > 0 || !samples.empty()) take_samples(to);
  charge_until(to);
}

void CoreLedger::Totals::take_samples(Timestamp to) {
  constexpr int64_t kMostSteps = 200;
  constexpr int64_t kLongestStepMs = int64_t{1} << 32;
  if (samples.empty()) sampled_from = time;
  for (; kMostSteps * step_ms < std::max(to, horizon) - sampled_from && step_ms < kLongestStepMs; step_ms *= 2) {
    const size_t kept = (samples.size() + 1) / 2;
    for (size_t at = 0; at < kept; ++at) samples[at] = samples[2 * at];
    samples.resize(kept);
  }
  while (std::ssize(samples) * step_ms < to - sampled_from && std::ssize(samples) < kMostSteps) {
    charge_until(sampled_from + std::ssize(samples) * step_ms);
    samples.push_back(core_ms);
  }
}

void CoreLedger::Totals::charge_until(Timestamp to) {
  // A year at a time is more than any log leaves between events, and keeps the products in range.
  const int64_t ms = std::min<int64_t>(to - std::exchange(time, to), int64_t{1} << 35);
  const auto charge = [ms](int64_t& sum, int64_t cores) {
    sum = saturating_add(sum, std::min<int64_t>(cores, 1 << 24) * ms);
  };
  charge(core_ms.back(), busy);
  int64_t idle = allocated - busy;
  const auto blame = [&](Idle reason, int64_t cores) {
    cores = std::clamp<int64_t>(cores, 0, idle);
    charge(core_ms[static_cast<size_t>(reason)], cores);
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

void CoreLedger::fill(Account& account, CoreSeries& series, Timestamp end) const {
  Totals totals = totals_;
  totals.horizon = end;
  std::vector<Change> changes = unsorted_;
  std::ranges::stable_sort(changes, {}, &Change::time);
  for (const Change& change : changes) {
    if (change.time < end) totals.apply(change);
  }
  totals.advance(end);
  account.busy_core_ms = totals.core_ms.back();
  std::copy_n(totals.core_ms.begin(), account.idle_core_ms.size(), account.idle_core_ms.begin());
  account.allocated_core_ms = std::accumulate(totals.core_ms.begin(), totals.core_ms.end(), int64_t{0});

  series = {totals.sampled_from, totals.time, totals.step_ms, std::vector<CoreTimes>(totals.samples.size())};
  totals.samples.push_back(totals.core_ms);
  for (size_t at = 0; at < series.steps.size(); ++at) {
    std::ranges::transform(totals.samples[at + 1], totals.samples[at], series.steps[at].begin(), std::minus());
  }

  // Logged times overlap a little, so tasks can add up to more than was busy. Tasks without an end add up to less.
  const double of_tasks = std::accumulate(task_parts_ms_.begin(), task_parts_ms_.end(), 0.0);
  const double fit = std::min(static_cast<double>(account.busy_core_ms) / std::max(of_tasks, 1.0), 1.0);
  int64_t left = account.busy_core_ms;
  for (size_t part = 0; part < task_parts_ms_.size(); ++part) {
    left -= account.busy_parts_ms[part] = std::min(static_cast<int64_t>(task_parts_ms_[part] * fit), left);
  }
  account.busy_parts_ms[static_cast<size_t>(Busy::other)] += left;
}

}  // namespace sparkwatch
