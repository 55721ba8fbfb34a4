#pragma once

#include <memory>
#include <string_view>

#include "events/events.hpp"
#include "events/property_filter.hpp"

namespace sparkwatch::events {

constexpr size_t kLinePadding = 64;

// Turns lines into events. It keeps nothing between lines but its buffers; use one for each thread.
class Decoder {
 public:
  explicit Decoder(const PropertyFilter& filter);
  ~Decoder();

  // The line must have kLinePadding readable bytes after it. Events that nothing uses, and plans, are only glanced at
  // unless `may_be_cut` says that the line may be unfinished.
  Event decode(std::string_view line, bool may_be_cut = false);

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
  const PropertyFilter& filter_;
};

}  // namespace sparkwatch::events
