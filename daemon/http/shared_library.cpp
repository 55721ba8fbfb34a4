#include "http/shared_library.hpp"

#include <dlfcn.h>

#include <stdexcept>

namespace sparkwatch {

SharedLibrary::SharedLibrary(const char* file) : handle_(dlopen(file, RTLD_NOW)) {
  if (handle_ == nullptr) throw std::runtime_error(dlerror());
}

SharedLibrary::Symbol SharedLibrary::find(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) throw std::runtime_error(dlerror());
  return {address};
}

}  // namespace sparkwatch
