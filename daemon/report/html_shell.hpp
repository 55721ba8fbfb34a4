#pragma once

#include <string>
#include <string_view>

// The one HTML document that the daemon serves and the report fills.
namespace sparkwatch {

// The bundled pages. The hashes are `sha256-...`.
struct PageAssets {
  std::string_view script;
  std::string_view style;
  std::string_view script_hash;
  std::string_view style_hash;
};

enum class PageData : uint8_t { from_api, embedded };

// Admits the script and the style and nothing else. With embedded data, the page can reach no network.
std::string page_policy(const PageAssets& assets, PageData data);

// Embedded data goes between these two, each piece of it through `embeddable`.
std::string page_opening(const PageAssets& assets, PageData data);
std::string page_closing(const PageAssets& assets, PageData data);

// The same JSON without a `<`, so that no string in it can end its element or open a comment.
std::string embeddable(std::string_view json);

}  // namespace sparkwatch
