#include "store/checkpointer.hpp"

#include <sqlite3.h>

#include <utility>

namespace sparkwatch {

Checkpointer::Checkpointer(SQLite::Database& writer)
    : writer_(writer), connection_(writer.getFilename(), SQLite::OPEN_READWRITE) {
  connection_.exec("PRAGMA synchronous = NORMAL");  // which also opens the write-ahead log
  thread_ = std::jthread([this](const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (asked_.wait(lock, stop, [&] { return std::exchange(is_due_, false); })) {
      lock.unlock();
      checkpoint();
      lock.lock();
    }
  });
  const auto hook = [](void* self, sqlite3* /*writer*/, const char* /*schema*/, int frames) {
    static_cast<Checkpointer*>(self)->after_commit(frames);
    return SQLITE_OK;
  };
  sqlite3_wal_hook(writer_.getHandle(), hook, this);
}

Checkpointer::~Checkpointer() { sqlite3_wal_hook(writer_.getHandle(), nullptr, nullptr); }

void Checkpointer::after_commit(int frames) {
  constexpr int kFramesPerRound = 1000;
  // The log starts again only once all of it is copied, so a writer that never pauses has to copy the last of it.
  constexpr int kMostFrames = 16'000;
  if (frames < frames_when_asked_) frames_when_asked_ = 0;
  if (frames >= kMostFrames) return checkpoint();
  if (frames - frames_when_asked_ < kFramesPerRound) return;
  frames_when_asked_ = frames;
  const std::scoped_lock lock(mutex_);
  is_due_ = true;
  asked_.notify_one();
}

// A failure loses nothing, and if the disk is the cause, a commit will soon report it.
void Checkpointer::checkpoint() {
  const std::scoped_lock lock(connection_mutex_);
  sqlite3_wal_checkpoint_v2(connection_.getHandle(), nullptr, SQLITE_CHECKPOINT_PASSIVE, nullptr, nullptr);
}

}  // namespace sparkwatch
