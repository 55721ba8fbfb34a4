#pragma once

#include <SQLiteCpp/Database.h>

#include <condition_variable>
#include <mutex>
#include <thread>

namespace sparkwatch {

// Copies the write-ahead log into the state file on a thread of its own. Left to SQLite, a commit would do it now and
// then, and every log and alert would wait for the disk meanwhile.
class Checkpointer {
 public:
  explicit Checkpointer(SQLite::Database& writer);
  ~Checkpointer();

 private:
  void after_commit(int frames);
  void checkpoint();

  SQLite::Database& writer_;
  int frames_when_asked_ = 0;  // only the writer uses it

  std::mutex connection_mutex_;
  SQLite::Database connection_;

  std::mutex mutex_;
  std::condition_variable_any asked_;
  bool is_due_ = false;
  std::jthread thread_;
};

}  // namespace sparkwatch
