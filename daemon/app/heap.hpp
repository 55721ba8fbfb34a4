#pragma once

#include <thread>

namespace sparkwatch {

// Read buffers and plans come and go by the thousand, and faulting each one's pages in afresh would take longer than
// reading it. So freed memory stays in the heap, to be used again.
void keep_free_memory();

// Until it is destroyed, the thread gives the heap's holes back to the system: often while the process grows.
std::jthread return_free_memory();

}  // namespace sparkwatch
