#include <onmt/onmt.h>

#include <iostream>

int main(int argc, char** argv) try {
  const onmt::Translator translator(argc > 1 ? argv[1] : "model", {{"beam_size", 4}});
  for (std::string line; std::getline(std::cin, line);)
    std::cout << translator.translate({line})[0].text << '\n';
} catch (const onmt::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
