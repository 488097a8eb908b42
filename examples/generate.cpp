// Greedy text generation from one exported language model with a dynamic length.
//
//   generate MODEL.pt2 COUNT TOKEN...
//
// The model takes token ids of shape [1, length], and gives the logits of the next token.
// examples/distilgpt2.py exports one, and turns text into tokens and back.

#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

#include "primref/primref.hpp"

namespace {

std::int64_t next_token(const primref::Program& model, std::vector<std::int64_t>& tokens) {
  const auto ids = primref::Tensor::wrap(tokens.data(), primref::DType::Int64, {1, tokens.size()});
  const primref::Values outputs = model({ids});
  return primref::call("aten::argmax", {outputs.at(0)}).tensor().item().to_int();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) {
    std::cerr << "usage: generate MODEL.pt2 COUNT TOKEN...\n";
    return 2;
  }
  const primref::Program model(argv[1]);
  std::vector<std::int64_t> tokens;
  for (int i = 3; i < argc; ++i) {
    tokens.push_back(std::stoll(argv[i]));
  }
  for (int left = std::stoi(argv[2]); left > 0; --left) {
    tokens.push_back(next_token(model, tokens));
    std::cout << tokens.back() << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << "generate: " << error.what() << '\n';
  return 2;
}
