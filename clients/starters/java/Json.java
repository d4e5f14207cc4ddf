import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;

/** Any JSON value that the host writes, so that the bot builds with nothing but a JDK. */
record Json(Object value) {
    static Json parse(String source) {
        return new Reader(source).value();
    }

    /** Text as a JSON string. It is all ASCII, so the encoding of System.out does not matter. */
    static String quote(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            if (c < ' ' || c > '~' || c == '"' || c == '\\') {
                quoted.append("\\u").append(HexFormat.of().toHexDigits(c));
            } else {
                quoted.append(c);
            }
        }
        return quoted.append('"').toString();
    }

    boolean has(String key) {
        return ((Map<?, ?>) value).containsKey(key);
    }

    Json get(String key) {
        if (!has(key)) {
            throw new NoSuchElementException("no JSON field named " + key);
        }
        return (Json) ((Map<?, ?>) value).get(key);
    }

    Json get(int index) {
        return (Json) ((List<?>) value).get(index);
    }

    List<String> keys() {
        return ((Map<?, ?>) value).keySet().stream().map(String.class::cast).toList();
    }

    List<Json> items() {
        return ((List<?>) value).stream().map(Json.class::cast).toList();
    }

    String text() {
        return (String) value;
    }

    int integer() {
        return ((Double) value).intValue();
    }

    double number() {
        return (Double) value;
    }

    boolean isNull() {
        return value == null;
    }

    boolean bool() {
        return (Boolean) value;
    }

    @Override
    public String toString() {
        return String.valueOf(value);
    }

    private static final class Reader {
        private final String source;
        private int at;

        Reader(String source) {
            this.source = source;
        }

        Json value() {
            if (take("{")) {
                Map<String, Json> fields = new LinkedHashMap<>();
                while (!take("}")) {
                    String key = string();
                    expect(":");
                    fields.put(key, value());
                    take(",");
                }
                return new Json(fields);
            }
            if (take("[")) {
                List<Json> items = new ArrayList<>();
                while (!take("]")) {
                    items.add(value());
                    take(",");
                }
                return new Json(items);
            }
            return new Json(scalar());
        }

        private Object scalar() {
            if (source.charAt(at) == '"') {
                return string();
            }
            int from = at;
            while (at < source.length() && ",]} \t\r\n".indexOf(source.charAt(at)) < 0) {
                at++;
            }
            String word = source.substring(from, at);
            return switch (word) {
                case "null" -> null;
                case "true", "false" -> Boolean.valueOf(word);
                default -> Double.valueOf(word);
            };
        }

        private String string() {
            StringBuilder text = new StringBuilder();
            expect("\"");
            for (char c = source.charAt(at++); c != '"'; c = source.charAt(at++)) {
                text.append(c == '\\' ? escaped() : c);
            }
            return text.toString();
        }

        private char escaped() {
            char c = source.charAt(at++);
            if (c == 'u') {
                at += 4;
                return (char) Integer.parseInt(source, at - 4, at, 16);
            }
            int letter = "bfnrt".indexOf(c);
            return letter < 0 ? c : "\b\f\n\r\t".charAt(letter);
        }

        private boolean take(String token) {
            while (Character.isWhitespace(source.charAt(at))) {
                at++;
            }
            boolean found = source.startsWith(token, at);
            at += found ? token.length() : 0;
            return found;
        }

        private void expect(String token) {
            if (!take(token)) {
                throw new IllegalArgumentException("bad JSON at character " + at);
            }
        }
    }
}
