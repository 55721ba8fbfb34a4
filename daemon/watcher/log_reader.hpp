#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "watcher/layout.hpp"
#include "watcher/line_buffer.hpp"
#include "watcher/part_stream.hpp"
#include "watcher/position.hpp"

namespace sparkwatch {

constexpr size_t kLongestLine = size_t{256} << 20;
// A line that is longer than this is read in steps of about this size.
constexpr size_t kLongLineStep = size_t{1} << 20;

// Whole lines of one file. Pass the same chunk again and again, and its buffer is reused.
struct Chunk {
  LineBuffer lines;
  // Where one long line lies among them, so that nobody has to search it for its end again.
  struct Range {
    size_t start = 0;
    size_t end = 0;
  } long_line;
  std::string file;
  Position start;
  bool follows_overlong_line = false;  // which is left out
  bool precedes_damage = false;
  std::string gap;  // a sentence on what is missing after these lines, if anything is
};

// How far a reader goes past a place where more may yet arrive.
enum class GapPolicy : uint8_t {
  wait,    // stop at a missing part, or at the ragged end of a part: a copy may be under way
  skip,    // stop only at the end of the last part
  finish,  // nothing more will come, so give even a last line without its line feed
};

// Turns a log's files into chunks of whole lines, following them as they grow, roll and are renamed.
class LogReader {
 public:
  explicit LogReader(LogLocation log) : log_(std::move(log)) {}

  // Takes a new listing. False if reading cannot go on from where it is, because the log was replaced, truncated or
  // compacted, or an earlier part has grown: it then has to be read again from its start, by a new reader.
  bool refresh(LogFiles files);

  // False when there is nothing more for now. A step within a long line gives a chunk with no lines.
  bool read(Chunk& chunk, GapPolicy gap_policy);

  // Closes the file and gives back the buffers.
  void rest();

  [[nodiscard]] Source& source() const { return *log_.source; }
  [[nodiscard]] const LogFiles& files() const { return files_; }
  [[nodiscard]] Position position() const { return position_; }
  [[nodiscard]] std::optional<Codec> codec() const { return stream_ ? stream_->codec() : std::nullopt; }
  [[nodiscard]] int64_t stored_bytes_left() const;
  [[nodiscard]] size_t unfinished_line_size() const { return pending_.size(); }
  // Whether the last read stopped short of a later part, to wait for a copy.
  [[nodiscard]] bool is_held_up() const { return next_part() != nullptr; }

 private:
  [[nodiscard]] const Part* next_part() const;
  [[nodiscard]] bool follows_directly(const Part& next) const;
  [[nodiscard]] bool earlier_part_has_grown() const;
  void open(const Part& part);
  std::optional<size_t> fill(Chunk::Range& long_line);
  void swap_pending(LineBuffer& other, size_t start);
  void hand_over(Chunk& chunk, size_t size);
  void close_part(Chunk& chunk);

  LogLocation log_;
  LogFiles files_;
  std::optional<PartStream> stream_;
  bool part_closed_ = false;
  std::map<int64_t, int64_t> closed_parts_;  // the stored size of each, by its number
  int64_t compacted_up_to_ = -1;
  int64_t to_skip_ = 0;  // bytes that were read before the part moved to another file

  Position position_;   // of the first pending byte
  LineBuffer pending_;  // the start of a line, between reads
  bool in_overlong_line_ = false;
  bool passed_overlong_line_ = false;
};

}  // namespace sparkwatch
