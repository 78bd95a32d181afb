#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "cli/command.h"
#include "cli/data_options.h"
#include "comity/prediction.h"

namespace comity::cli {
namespace {

struct TokenizeArguments {
  std::string model;
  PostInput input;
};

void append_json_string(std::string& line, std::string_view token) {
  const auto needs_escape = [](unsigned char byte) {
    return byte < ' ' || byte == '"' || byte == '\\';
  };
  if (std::ranges::any_of(token, needs_escape)) {
    line += to_json_line(token);
  } else {
    line.append(1, '"').append(token) += '"';
  }
}

/// Serializes directly, because building a `Json` takes longer than tokenizing.
std::string format_token_line(const TokenizedPost& post) {
  std::string line = R"({"ids":[)";
  for (std::size_t i = 0; i < post.ids.size(); ++i) {
    if (i > 0) line += ',';
    line += std::to_string(post.ids[i]);
  }
  line += R"(],"tokens":[)";
  for (std::size_t i = 0; i < post.tokens.size(); ++i) {
    if (i > 0) line += ',';
    append_json_string(line, post.tokens[i]);
  }
  line += "]}\n";
  return line;
}

void print_tokens(std::span<const TokenizedPost> posts) {
  constexpr std::size_t kPostsPerChunk = 16;
  std::vector<std::string> lines(posts.size());
  parallel_for(
      lines.size(), [&](std::size_t i) { lines[i] = format_token_line(posts[i]); }, kPostsPerChunk);
  write_stdout(join(lines, ""));
}

}  // namespace

void add_tokenize_command(CLI::App& app) {
  const auto arguments = std::make_shared<TokenizeArguments>();
  CLI::App& command = add_command(
      app, "tokenize", "Show a model's tokens for each post", [=](const Reporter& reporter) {
        default_to_stdin(arguments->input);
        tokenize(arguments->model, arguments->input, print_tokens, reporter);
      });
  command
      .add_option("MODEL", arguments->model, "A model directory, a hub name or builtin:moderation")
      ->required();
  add_post_input_options(command, arguments->input);
}

}  // namespace comity::cli
