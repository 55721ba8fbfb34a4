#include "report/storing_report.hpp"

#include "api/links.hpp"
#include "api/run_storage.hpp"
#include "model/hash.hpp"
#include "store/finding_table.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kMostUnsavedRows = 200;

class StoringSection : public Section {
 public:
  StoringSection(StoringReport& whole, const std::string& path, std::string history_server)
      : Section(whole, path),
        whole_(whole),
        path_hash_(stable_hash(path)),
        context_{.history_server = std::move(history_server)} {}

  void on_review(const Review& review) override {
    storage_.on_review(review, false);
    if (storage_.unsaved_rows() > kMostUnsavedRows) save(review.run);
  }

  void on_run_review(const RunReview& review) override { storage_.on_run_review(review); }

 private:
  [[nodiscard]] std::string_view separator(bool /*first*/) const override { return ""; }

  void conclude(const Run& run) override {
    warn_of_gaps(run);
    save(run);
    whole_.add(context_.key, run);
  }

  void save(const Run& run) {
    if (context_.key == 0) context_.key = stable_hash(run.identity(), path_hash_);
    storage_.flush(run);
    whole_.transact([&](Database& database) { storage_.save(database, run, {}, false); });
    storage_.clear();
  }

  StoringReport& whole_;
  uint64_t path_hash_;
  RunContext context_;
  RunStorage storage_{context_};
};

}  // namespace

std::unique_ptr<BatchReceiver> StoringReport::open(const std::string& log_path) {
  return std::make_unique<StoringSection>(*this, log_path, history_server_(log_path));
}

void StoringReport::close() {
  if (history_) archive_.judge(*history_);
}

void StoringReport::transact(const std::function<void(Database&)>& work) {
  const std::scoped_lock lock(mutex_);
  archive_.read(work);
}

void StoringReport::add(uint64_t key, const Run& run) {
  transact([&](Database& database) {
    const bool has_identity = history_ && !run.id.empty();
    const auto [place, is_new] = places_.try_emplace(has_identity ? run.identity() : key_text(key), keys_.size());
    if (is_new) {
      keys_.push_back(key);
      findings += count_findings(database, key);
    } else if (uint64_t& copy = keys_[place->second]; copy == key) {
      return;
    } else if (goes_further(run, load_run(database, copy).value().run)) {
      forget_run(database, std::exchange(copy, key));
    } else {
      return forget_run(database, key);
    }
    save_to_history(database, key, run, {}, 0);
  });
}

}  // namespace sparkwatch
