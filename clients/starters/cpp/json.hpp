// Reads JSON and writes its strings, so that the bot builds with nothing but a compiler.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

// Any JSON value. Read the member that the protocol promises; the others are empty.
struct Json {
    std::string text;
    double number = 0;
    bool boolean = false;
    bool null = false;
    std::vector<Json> items;        // an array's items, or an object's values
    std::vector<std::string> keys;  // an object's keys

    static Json parse(std::string_view source);

    // UTF-8 text as a JSON string, with its quotes.
    static std::string quote(std::string_view text);

    int integer() const { return static_cast<int>(number); }

    bool has(std::string_view key) const { return find(key) != nullptr; }

    const Json& operator[](std::size_t index) const { return items.at(index); }

    const Json& operator[](std::string_view key) const {
        if (const Json* value = find(key)) return *value;
        throw std::out_of_range("no JSON field named " + std::string(key));
    }

private:
    const Json* find(std::string_view key) const {
        for (std::size_t i = 0; i < keys.size(); ++i) {
            if (keys[i] == key) return &items[i];
        }
        return nullptr;
    }
};

class JsonReader {
public:
    explicit JsonReader(std::string_view source) : source(source) {}

    Json value() {
        Json json;
        if (take("{")) {
            while (!take("}")) {
                json.keys.push_back(string());
                expect(":");
                json.items.push_back(value());
                take(",");
            }
        } else if (take("[")) {
            while (!take("]")) {
                json.items.push_back(value());
                take(",");
            }
        } else if (source.at(at) == '"') {
            json.text = string();
        } else if (take("true")) {
            json.boolean = true;
        } else if (take("null")) {
            json.null = true;
        } else if (!take("false")) {
            json.number = number();
        }
        return json;
    }

private:
    std::string_view source;
    std::size_t at = 0;

    bool take(std::string_view token) {
        at = source.find_first_not_of(" \t\r\n", at);
        if (source.substr(at, token.size()) != token) return false;
        at += token.size();
        return true;
    }

    void expect(std::string_view token) {
        if (!take(token)) fail();
    }

    [[noreturn]] void fail() const {
        throw std::runtime_error("bad JSON at byte " + std::to_string(at));
    }

    double number() {
        const std::string word(source.substr(at, source.find_first_not_of("+-.0123456789Ee", at) - at));
        if (word.empty()) fail();
        at += word.size();
        return std::strtod(word.c_str(), nullptr);  // std::stod throws for the tiny and the huge
    }

    std::string string() {
        static constexpr std::string_view letters = "bfnrt", controls = "\b\f\n\r\t";
        std::string text;
        expect("\"");
        for (char c; (c = source.at(at++)) != '"';) {
            if (c != '\\') {
                text += c;
            } else if ((c = source.at(at++)) == 'u') {
                text += utf8(code_point());
            } else {
                const std::size_t letter = letters.find(c);
                text += letter == std::string_view::npos ? c : controls[letter];
            }
        }
        return text;
    }

    unsigned long code_point() {
        const auto hex = [this] {
            at += 4;
            return std::stoul(std::string(source.substr(at - 4, 4)), nullptr, 16);
        };
        const unsigned long first = hex();
        if (first < 0xD800 || first > 0xDBFF) return first;
        expect("\\u");
        return 0x10000 + ((first - 0xD800) << 10) + (hex() - 0xDC00);
    }

    static std::string utf8(unsigned long code) {
        static constexpr unsigned long leads[] = {0x00, 0xC0, 0xE0, 0xF0};
        int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        std::string bytes(1, static_cast<char>(leads[tail] | code >> 6 * tail));
        while (tail-- > 0) bytes += static_cast<char>(0x80 | (code >> 6 * tail & 0x3F));
        return bytes;
    }
};

inline Json Json::parse(std::string_view source) { return JsonReader(source).value(); }

inline std::string Json::quote(std::string_view text) {
    static constexpr std::string_view hex = "0123456789abcdef";
    std::string quoted = "\"";
    for (const unsigned char c : text) {
        if (c < 0x20 || c == '"' || c == '\\') {
            quoted += {'\\', 'u', '0', '0', hex[c >> 4], hex[c & 15]};
        } else {
            quoted += static_cast<char>(c);
        }
    }
    return quoted + '"';
}
