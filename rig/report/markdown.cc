#include <cctype>

#include "rig/report/document.h"

namespace rig {
namespace {

std::string escaped(const std::string& raw) {
  const std::string text(trim(printable(raw)));
  const auto is_letter = [&](std::size_t i) {
    return i < text.size() && std::isalnum(static_cast<unsigned char>(text[i])) != 0;
  };
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '<' || c == '>' || c == '&') {
      result += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
      continue;
    }
    const bool is_markup = std::string_view("\\`*[]|#~$@").find(c) != std::string_view::npos;
    const bool emphasises = c == '_' && !(is_letter(i - 1) && is_letter(i + 1));
    const bool links =
        text.compare(i, 3, "://") == 0 || (c == '.' && lower(result).ends_with("www"));
    const bool starts_list = (c == '-' || c == '+' || c == '.' || c == ')') &&
                             i + 1 < text.size() && !is_letter(i + 1) &&
                             text.find_first_not_of("0123456789") == i;
    if (is_markup || emphasises || links || starts_list) result += '\\';
    result += c;
  }
  return result;
}

std::string markdown_row(Strings cells) {
  for (std::string& cell : cells) cell = escaped(cell);
  return "| " + join(cells, " | ") + " |\n";
}

struct MarkdownWriter {
  std::string operator()(const Heading& block) const {
    return "\n## " + escaped(block.text) + "\n";
  }
  std::string operator()(const Paragraph& block) const { return "\n" + escaped(block.text) + "\n"; }

  std::string operator()(const Bullets& block) const {
    std::string text = "\n";
    for (const std::string& item : block.items)
      text += (block.are_warnings ? "- **Warning:** " : "- ") + escaped(item) + "\n";
    return text;
  }

  // The one line starts with the program's name, so nothing in it can close the fence.
  std::string operator()(const ShellCommand& block) const {
    return "\n```sh\n" + shell_line(block.words) + "\n```\n";
  }

  // Indented, since any fence might be in the text.
  std::string operator()(const Listing& block) const {
    return "\n    " + join(block.lines(), "\n    ") + "\n";
  }

  std::string operator()(const Table& table) const {
    std::string text = table.caption.empty() ? "" : (*this)(Paragraph{table.caption});
    text += "\n" + markdown_row(table.header) + "|";
    for (std::size_t i = 0; i < table.header.size(); ++i)
      text += i < table.key_columns ? "---|" : "--:|";
    text += "\n";
    for (const Strings& row : table.rows) text += markdown_row(row);
    return text;
  }

  std::string operator()(const auto& /*drawing*/) const { return ""; }
};

}  // namespace

std::string to_markdown(const Document& document) {
  std::string text = "# " + escaped(document.title) + "\n";
  for (const Block& block : document.blocks) text += std::visit(MarkdownWriter(), block);
  return text;
}

}  // namespace rig
