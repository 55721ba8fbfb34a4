#pragma once

#include <cstdint>
#include <deque>

#include "model/task.hpp"

namespace sparkwatch {

// The cores that run no task, in the order in which they became free. It follows the log's order, in which a launch
// often comes just before the finish that made room for it.
class FreeSlots {
 public:
  // Returns how long they had been free.
  int64_t take(int64_t cores, Timestamp time);
  // Returns how long ago they were taken again, if that has happened already.
  int64_t give(int64_t cores, Timestamp time);
  // An executor has left. Had it been of no use while tasks waited, the next launches still show that wait.
  void withdraw(int64_t cores, Timestamp time);

 private:
  struct Batch {
    Timestamp since = 0;
    int64_t cores = 0;
  };

  static int64_t move(std::deque<Batch>& from, std::deque<Batch>& rest, int64_t cores, Timestamp time);

  // At most one of these holds anything.
  std::deque<Batch> free_;
  std::deque<Batch> taken_early_;
};

}  // namespace sparkwatch
