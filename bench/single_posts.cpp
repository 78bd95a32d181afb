// single_posts MODEL < POSTS
//
// Classifies each line alone through the library, and prints the median milliseconds.

#include <algorithm>
#include <chrono>
#include <exception>
#include <iostream>
#include <string>
#include <vector>

#include "comity/classifier.h"

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  const auto classifier = comity::Classifier::load(argv[1], {.unmask = false});
  std::vector<std::chrono::duration<double, std::milli>> times;
  for (std::string post; std::getline(std::cin, post);) {
    const auto start = std::chrono::steady_clock::now();
    std::ignore = classifier.classify({&post, 1});
    times.emplace_back(std::chrono::steady_clock::now() - start);
  }
  std::ranges::sort(times);
  std::cout << times.at(times.size() / 2).count() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
