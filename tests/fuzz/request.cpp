// The input is a line with the Content-Type, then a multipart batch of requests with JSON bodies.

#include "base/strings.h"
#include "fuzz/target.h"
#include "serve/api/body.h"
#include "serve/http/multipart.h"

void comity::fuzzing::try_input(std::string_view input) {
  const std::string type(take_until(input, '\n'));
  try {
    for (const auto& [id, call] : serve::parse_multipart_request(
             {.headers = {{"Content-Type", type}}, .body = std::string(input)})) {
      check(id.find_first_of("\r\n<>") == std::string::npos, "An id stays within its header.");
      check(call.get_path().size() + call.get_query_parameter("key").size() <= call.target.size(),
            "Decoding adds nothing.");
      const serve::JsonValue body = serve::parse_body(call);
      serve::get_boolean_member(body, "doNotStore");
      serve::parse_post(serve::get_member(serve::get_member(body, "comment"), "text"),
                        "comment.text");
    }
  } catch (const serve::HttpError&) {
    return;
  }
}
