// Sorts and counts with the standard containers, and throws: templates, virtual calls and landing pads.
#include <algorithm>
#include <cstdio>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct Check {
    virtual ~Check() = default;
    virtual void operator()(const std::string &word) const
    {
        if (word.size() % 3 == 0)
            throw std::length_error(word);
    }
};

int main()
{
    std::vector<std::string> words;
    for (unsigned n = 1, i = 0; i < 300; i++, n = n * 1103515245 + 12345)
        words.push_back(std::to_string(n >> i % 31));
    std::sort(words.begin(), words.end());
    std::map<char, int> counts;
    auto check = std::make_unique<Check>();
    for (const std::string &word : words) {
        try {
            (*check)(std::string(word));
            counts[word.back()]++;
        } catch (const std::exception &error) {
            counts[error.what()[0]] += 100;
        }
    }
    for (auto [digit, count] : counts)
        std::printf("%c %d\n", digit, count);
}
