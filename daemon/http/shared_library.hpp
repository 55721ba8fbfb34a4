#pragma once

namespace sparkwatch {

// A library that is loaded when it is first needed, and then for good. Linking it would slow every command's start.
// Throws std::runtime_error if the library, or something in it, is missing.
class SharedLibrary {
 public:
  struct Symbol {
    void* address;
    template <typename Target>
    operator Target*() const {
      return reinterpret_cast<Target*>(address);
    }
  };

  explicit SharedLibrary(const char* file);
  [[nodiscard]] Symbol find(const char* name) const;

 private:
  void* handle_;
};

}  // namespace sparkwatch
