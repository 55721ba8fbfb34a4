#include "exporters/curl.hpp"

#include <dlfcn.h>

#include <stdexcept>

namespace sparkwatch {

Curl::Symbol Curl::find(const char* name) {
  void* library = dlopen("libcurl.so.4", RTLD_NOW);
  void* address = library == nullptr ? nullptr : dlsym(library, name);
  if (address == nullptr) throw std::runtime_error(dlerror());
  return {address};
}

const Curl& curl() {
  static const Curl functions;
  return functions;
}

}  // namespace sparkwatch
