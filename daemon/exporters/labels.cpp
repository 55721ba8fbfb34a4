#include "exporters/labels.hpp"

namespace sparkwatch {

std::string base_url(const std::string& url) { return url.substr(0, url.find_last_not_of('/') + 1); }

}  // namespace sparkwatch
