// A bot for any trekctl game. What it writes to std::cerr shows up in `trekctl logs last`.
#include <algorithm>
#include <iostream>
#include <map>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

#include "json.hpp"

const std::map<std::string, int> ENERGY = {
    {"butterfly", 1}, {"mouse", 2}, {"rabbit", 3}, {"pig", 4}, {"deer", 5}};

// Tricky Trek: how good a pick such as `mouse+pig` looks, if no other lion moved first.
int worth(const std::string& pick, const Json& view, int seat) {
    std::vector<int> spent;
    std::istringstream animals(pick);
    for (std::string animal; std::getline(animals, animal, '+');) {
        spent.push_back(ENERGY.at(animal));
    }

    // The row runs from rear to front, with 0 for a lion. What we spend joins it at the front.
    std::vector<int> ahead;
    const auto& row = view["row"].items;
    for (auto spot = row.begin() + view["lions"][seat].integer(); spot != row.end(); ++spot) {
        if (spot->integer() != 0) ahead.push_back(spot->integer());
    }
    ahead.insert(ahead.end(), spent.begin(), spent.end());

    const int leap = std::accumulate(spent.begin(), spent.end(), 0);
    if (leap >= static_cast<int>(ahead.size())) return 1000;  // reaches the front, and wins
    return leap + 2 * ahead[leap - 1] - 8 * static_cast<int>(spent.size());
}

// Echo-Tango: each hit on a planet costs 1 population on average, which is 3 points.
bool worth_fighting(const Json& view, int seat) {
    const Json& planet = view["planet"];
    const int hits = planet["population"].integer();
    const int loot = 2 * planet["seeds"].integer() + planet["livestock"].integer();
    return loot > 3 * hits && view["ships"][seat]["population"].integer() > hits + 1;
}

// Your thinking goes here: return one of turn["legal"]. `start` is the line that began the game.
std::string choose(const Json& start, const Json& turn) {
    const Json& view = turn["view"];
    const int seat = turn["seat"].integer();
    const auto& legal = turn["legal"].items;
    if (start.has("rules")) {
        // An outside game: read its view here, as in view["hand"][0].text.
        return legal[0].text;
    }
    if (start["game"].text == "echo-tango") return worth_fighting(view, seat) ? "fight" : "retreat";

    if (legal[0].text == "forward") return "forward";
    const auto worse = [&](const Json& a, const Json& b) {
        return worth(a.text, view, seat) < worth(b.text, view, seat);
    };
    return std::max_element(legal.begin(), legal.end(), worse)->text;
}

int main() {
    std::ios::sync_with_stdio(false);  // reads long lines much faster
    Json start;
    for (std::string text; std::getline(std::cin, text);) {
        const Json line = Json::parse(text);
        const std::string& type = line["type"].text;
        if (type == "start") start = line;
        if (!line.has("id")) continue;

        std::string answer = R"({"id":)" + std::to_string(line["id"].integer());
        if (type == "turn") answer += R"(,"action":)" + Json::quote(choose(start, line));
        std::cout << answer << '}' << std::endl;  // std::endl flushes, as every answer must
    }
}
