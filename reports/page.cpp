#include "reports/page.h"

#include "site.h"

namespace tosafuzz::reports {

std::string page_with(std::string_view json) {
  constexpr std::string_view kMark = "{data}";
  const std::string_view site(kSite, sizeof kSite - 1);
  const size_t mark = site.find(kMark);
  std::string page(site.substr(0, mark));
  // Escape '<': only it can end a script element or open a comment in one, and JSON has it only within strings.
  for (const char& c : json) page += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  return page.append(site.substr(mark + kMark.size()));
}

}  // namespace tosafuzz::reports
