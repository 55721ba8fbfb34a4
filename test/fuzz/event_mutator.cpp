// Changing bytes at random seldom leaves valid JSON. These changes do, so that nonsense gets past the decoder.
#include <algorithm>
#include <array>
#include <random>
#include <string>

#include "harness.hpp"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace sparkwatch::fuzz {
namespace {

class Mutator {
 public:
  Mutator(std::string_view log, unsigned seed) : log_(log), random_(seed) {}

  std::string run() {
    constexpr std::array kChanges{&Mutator::drop_line,     &Mutator::copy_line,     &Mutator::cut_log,
                                  &Mutator::change_number, &Mutator::change_number, &Mutator::change_number,
                                  &Mutator::copy_string,   &Mutator::change_string, &Mutator::drop_children};
    for (size_t left = 1 + below(8); left > 0 && !log_.empty(); --left) (this->*kChanges[below(kChanges.size())])();
    return std::move(log_);
  }

 private:
  struct Range {
    size_t start = 0;
    size_t size = 0;
  };

  size_t below(size_t limit) { return random_() % limit; }

  // From just after some `opening` to the next of `closers`. Empty at the end of the log if there is none.
  Range some(std::string_view opening, std::string_view closers) {
    const size_t found = log_.find(opening, below(log_.size()));
    const size_t start = found == std::string::npos ? log_.size() : found + opening.size();
    return {start, std::min(log_.find_first_of(closers, start), log_.size()) - start};
  }
  Range some_line() { return some("\n", "\n"); }
  Range some_string() { return some(":\"", "\""); }
  [[nodiscard]] std::string at(Range range) const { return log_.substr(range.start, range.size); }
  void put(Range range, const std::string& text) { log_.replace(range.start, range.size, text); }

  void drop_line() { put(some_line(), ""); }
  void copy_line() {
    const std::string line = at(some_line());
    log_.insert(some_line().start, line + '\n');
  }
  void cut_log() {
    if (below(8) == 0) log_.resize(some_line().start);
  }

  void change_number() {
    constexpr std::array kExtremes{
        "0", "1", "2", "-1", "2147483647", "4398046511104", "9223372036854775807", "-9223372036854775808", "null"};
    const size_t digit = log_.find_first_of("0123456789", some("\":", "").start);
    if (digit == std::string::npos) return;
    const Range number{digit, std::min(log_.find_first_not_of("0123456789", digit), log_.size()) - digit};
    put(number, below(2) == 0 ? kExtremes[below(kExtremes.size())] : std::to_string(below(size_t{1} << below(32))));
  }

  void copy_string() {
    const std::string text = at(some_string());
    put(some_string(), text);
  }
  void change_string() {
    const Range range = some_string();
    std::string text = at(range) + std::string(16, ' ');
    text.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(text.data()), range.size, text.size()));
    std::erase_if(text, [](unsigned char letter) { return letter < ' ' || letter == '"' || letter == '\\'; });
    put(range, text);
  }

  // Under another key they are passed over, which leaves a join or an exchange without its inputs.
  void drop_children() { log_.insert(some("\"children", "\"").start, "_"); }

  std::string log_;
  std::mt19937 random_;
};

}  // namespace
}  // namespace sparkwatch::fuzz

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  if (size == 0 || seed % 5 == 0) return LLVMFuzzerMutate(data, size, max_size);
  const std::string log = sparkwatch::fuzz::Mutator(sparkwatch::fuzz::as_text(data, size), seed).run();
  return log.copy(reinterpret_cast<char*>(data), max_size);
}
