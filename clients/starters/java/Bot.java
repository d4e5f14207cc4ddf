import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** A bot for any trekctl game. What it writes to System.err is in `trekctl logs last`. */
public final class Bot {
    private static final Map<String, Integer> ENERGY =
            Map.of("butterfly", 1, "mouse", 2, "rabbit", 3, "pig", 4, "deer", 5);

    private Bot() {}

    /** Your thinking goes here: return one of `legal`. `start` is the line that began the game. */
    static String choose(Json start, Json turn) {
        Json view = turn.get("view");
        int seat = turn.get("seat").integer();
        List<String> legal = turn.get("legal").items().stream().map(Json::text).toList();
        if (start.has("rules")) {
            // An outside game: read its view here, as in view.get("hand").get(0).text().
            return legal.get(0);
        }
        if (start.get("game").text().equals("echo-tango")) {
            return worthFighting(view, seat) ? "fight" : "retreat";
        }
        if (legal.contains("forward")) {
            return "forward";
        }
        return Collections.max(legal, Comparator.comparingInt(pick -> worth(pick, view, seat)));
    }

    /** Tricky Trek: how good a pick such as `mouse+pig` looks, if no other lion moved first. */
    static int worth(String pick, Json view, int seat) {
        List<Integer> spent = Arrays.stream(pick.split("\\+")).map(ENERGY::get).toList();

        // The row runs from rear to front, with 0 for a lion. What we spend joins it at the front.
        List<Integer> ahead = new ArrayList<>();
        List<Json> row = view.get("row").items();
        for (Json spot : row.subList(view.get("lions").get(seat).integer(), row.size())) {
            if (spot.integer() != 0) {
                ahead.add(spot.integer());
            }
        }
        ahead.addAll(spent);

        int leap = spent.stream().mapToInt(Integer::intValue).sum();
        if (leap >= ahead.size()) {
            return 1000; // reaches the front, and wins
        }
        return leap + 2 * ahead.get(leap - 1) - 8 * spent.size();
    }

    /** Echo-Tango: each hit on a planet costs 1 population on average, which is 3 points. */
    static boolean worthFighting(Json view, int seat) {
        Json planet = view.get("planet");
        int hits = planet.get("population").integer();
        int loot = 2 * planet.get("seeds").integer() + planet.get("livestock").integer();
        return loot > 3 * hits && view.get("ships").get(seat).get("population").integer() > hits + 1;
    }

    public static void main(String[] args) throws IOException {
        var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        Json start = null;
        for (String text = in.readLine(); text != null; text = in.readLine()) {
            Json line = Json.parse(text);
            String type = line.get("type").text();
            if (type.equals("start")) {
                start = line;
            }
            if (line.has("id")) {
                String answer = "{\"id\":" + line.get("id").integer();
                if (type.equals("turn")) {
                    answer += ",\"action\":" + Json.quote(choose(start, line));
                }
                System.out.println(answer + "}");
                System.out.flush(); // as every answer must be
            }
        }
    }
}
