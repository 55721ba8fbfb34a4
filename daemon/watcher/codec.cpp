#include "watcher/codec.hpp"

#define ZLIB_CONST
#include <fmt/format.h>
#include <zlib.h>
#include <zstd.h>

#include <array>
#include <atomic>
#include <deque>
#include <new>
#include <string>

#include "watcher/java_blocks.hpp"

namespace sparkwatch {
namespace {

// Spark closes a frame at every flush, so a file is a long run of them. The library refuses windows above 128 MiB.
class ZstdDecompressor : public Decompressor {
 public:
  size_t decode(std::string_view& input, std::span<char> output) override {
    // The library takes repeated calls that achieve nothing for a fault.
    if (input.empty() && (at_boundary_ || !may_hold_output_)) return 0;
    if (!context_) restore_context();
    const std::string_view offered = input;
    const size_t written = step(input, output);
    if (frame_) frame_->insert(frame_->end(), offered.data(), input.data());
    if (frame_ && frame_->size() > kLongestReplay) frame_.reset();
    if (at_boundary_) frame_.emplace();
    return written;
  }

  [[nodiscard]] bool at_boundary() const override { return at_boundary_; }

  // Within a frame the context holds a window of about 1 MB. Once many logs do, the rest keep only the frame's bytes.
  void rest() override {
    if (!context_) return;
    if (at_boundary_ || (frame_ && !may_hold_output_ && contexts > kManyContexts)) {
      context_.reset();
    } else {
      frame_.reset();
    }
  }

 private:
  static constexpr size_t kLongestReplay = size_t{512} << 10;
  static constexpr int kManyContexts = 32;
  static inline std::atomic<int> contexts = 0;

  struct Release {
    void operator()(ZSTD_DCtx* context) const {
      ZSTD_freeDCtx(context);
      --contexts;
    }
  };

  void restore_context() {
    context_.reset(ZSTD_createDCtx());
    if (!context_) throw std::bad_alloc();
    ++contexts;
    if (!frame_ || frame_->empty()) return;
    std::string discarded(ZSTD_DStreamOutSize(), '\0');
    const std::string frame(frame_->begin(), frame_->end());
    for (std::string_view again = frame; !again.empty() || may_hold_output_;) step(again, discarded);
  }

  size_t step(std::string_view& input, std::span<char> output) {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output.data(), output.size(), 0};
    const size_t result = ZSTD_decompressStream(context_.get(), &out, &in);
    if (ZSTD_isError(result) != 0) throw DamagedStream(fmt::format("zstd: {}", ZSTD_getErrorName(result)));
    at_boundary_ = result == 0;
    may_hold_output_ = out.pos == out.size;
    input.remove_prefix(in.pos);
    return out.pos;
  }

  std::unique_ptr<ZSTD_DCtx, Release> context_;
  // The current frame so far, while the context could be made again from it. A deque grows without leaving holes.
  std::optional<std::deque<char>> frame_{std::in_place};
  bool at_boundary_ = true;
  bool may_hold_output_ = false;
};

class GzipDecompressor : public Decompressor {
 public:
  GzipDecompressor() {
    constexpr int kGzipHeader = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipHeader) != Z_OK) throw std::bad_alloc();
  }
  GzipDecompressor(const GzipDecompressor&) = delete;
  GzipDecompressor& operator=(const GzipDecompressor&) = delete;
  ~GzipDecompressor() override { inflateEnd(&stream_); }

  size_t decode(std::string_view& input, std::span<char> output) override {
    if (input.empty() && at_boundary_) return 0;
    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = static_cast<uInt>(input.size());
    stream_.next_out = reinterpret_cast<Bytef*>(output.data());
    stream_.avail_out = static_cast<uInt>(output.size());
    const int result = inflate(&stream_, Z_NO_FLUSH);
    const size_t written = output.size() - stream_.avail_out;
    // What came before the damage is still good; the next call fails again.
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR && written == 0) {
      throw DamagedStream(fmt::format("gzip: {}", stream_.msg != nullptr ? stream_.msg : zError(result)));
    }
    at_boundary_ = result == Z_STREAM_END;
    if (at_boundary_) inflateReset(&stream_);  // another member may follow
    input.remove_prefix(input.size() - stream_.avail_in);
    return written;
  }

  [[nodiscard]] bool at_boundary() const override { return at_boundary_; }

 private:
  z_stream stream_{};
  bool at_boundary_ = true;
};

}  // namespace

std::optional<Codec> codec_of(std::string_view first_bytes) {
  constexpr auto kMagics = std::to_array<std::pair<std::string_view, Codec>>({{"\x28\xB5\x2F\xFD", Codec::zstd},
                                                                              {kLz4Magic, Codec::lz4},
                                                                              {kLzfMagic, Codec::lzf},
                                                                              {kSnappyMagic, Codec::snappy},
                                                                              {"\x1F\x8B", Codec::gzip}});
  for (const auto& [magic, codec] : kMagics) {
    if (first_bytes.starts_with(magic)) return codec;
    if (magic.starts_with(first_bytes)) return std::nullopt;
  }
  return Codec::plain;
}

std::unique_ptr<Decompressor> make_decompressor(Codec codec) {
  if (codec == Codec::plain) return nullptr;
  if (codec == Codec::zstd) return std::make_unique<ZstdDecompressor>();
  if (codec == Codec::gzip) return std::make_unique<GzipDecompressor>();
  return make_java_block_decompressor(codec);
}

}  // namespace sparkwatch
