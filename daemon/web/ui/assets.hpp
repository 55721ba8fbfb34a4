#pragma once

#include <string_view>

// The pages, bundled at build time. Neither text holds a closing tag, so both can be written into a document as they
// are.
namespace sparkwatch::ui {

extern const std::string_view script;
extern const std::string_view style;

// `sha256-...`, by which a Content-Security-Policy admits each of them inline.
extern const std::string_view script_hash;
extern const std::string_view style_hash;

}  // namespace sparkwatch::ui
