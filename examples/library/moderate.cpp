// moderate LABELLED_FILE MODEL_FOLDER POST...
//
// Trains a model, then judges each post on a thread of its own.

#include <future>
#include <iostream>
#include <string>
#include <vector>

#include <comity/classifier.h>
#include <comity/error.h>
#include <comity/training.h>

int main(int argc, char** argv) try {
  if (argc < 4) throw comity::InputError("Usage: moderate LABELLED_FILE MODEL_FOLDER POST...");
  comity::train({.files = {argv[1]}, .recipe = "ngram", .output = argv[2]});
  const comity::Classifier classifier = comity::Classifier::load(argv[2]);

  const std::vector<std::string> posts(argv + 3, argv + argc);
  std::vector<std::future<comity::Prediction>> verdicts;
  verdicts.reserve(posts.size());
  for (const std::string& post : posts) {
    verdicts.push_back(
        std::async(std::launch::async, [&] { return classifier.classify({&post, 1}).front(); }));
  }
  for (auto& verdict : verdicts) {
    const comity::Prediction prediction = verdict.get();
    std::cout << (prediction.flagged ? "flagged " : "passed ") << prediction.score << '\n';
  }
} catch (const comity::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
