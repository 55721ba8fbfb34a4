#pragma once

#include <thread>

namespace sparkwatch {

// Keeps small freed buffers for reuse, and gives large ones back at once. Left to adapt its thresholds, glibc keeps
// large ones in each thread's heap.
void keep_free_memory();

// Until it is destroyed, the thread gives the heap's holes back to the system: often while the process grows.
// After four logs with a 20 MB plan the daemon keeps 52 MB; 91 MB without the settings above, and 299 MB with neither.
std::jthread return_free_memory();

}  // namespace sparkwatch
