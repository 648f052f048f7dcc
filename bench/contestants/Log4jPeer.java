import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.config.Configurator;

/**
 * Reads lines and logs them: {@code Log4jPeer MODE ARGUMENT FILE...}. Parsed fields are joined in a reused builder,
 * which is quicker than passing them to the layout through the ThreadContext.
 */
public final class Log4jPeer {
  private interface Handler {
    void take(String line) throws IOException;
  }

  private static final Logger LOG = LogManager.getLogger("app");
  private static final JsonFactory JSON = new JsonFactory();
  private static final StringBuilder TEXT = new StringBuilder();

  public static void main(String[] args) throws IOException {
    Handler handler = handlerFor(args[0], args[1]);
    for (int index = 2; index < args.length; index++) {
      var characters = new InputStreamReader(new FileInputStream(args[index]), StandardCharsets.UTF_8);
      try (var lines = new BufferedReader(characters, 64 * 1024)) {
        for (String line = lines.readLine(); line != null; line = lines.readLine()) handler.take(line);
      }
    }
    // The timeout lets the last archive be compressed.
    Configurator.shutdown((LoggerContext) LogManager.getContext(false), 5, TimeUnit.MINUTES);
  }

  private static Handler handlerFor(String mode, String argument) {
    Matcher matcher = Pattern.compile(argument).matcher("");
    return switch (mode) {
      case "contains" -> line -> {
        if (line.contains(argument)) LOG.info(line);
      };
      case "matches" -> line -> {
        if (matcher.reset(line).find()) LOG.info(line);
      };
      case "parse" -> line -> reorder(line, matcher);
      case "json" -> Log4jPeer::layOutJson;
      default -> LOG::info;
    };
  }

  private static void reorder(String line, Matcher fields) {
    if (!fields.reset(line).matches()) {
      LOG.info(line);
      return;
    }
    TEXT.setLength(0);
    TEXT.append(fields.group(2)).append(' ').append(fields.group(4)).append(" [").append(fields.group(3));
    LOG.info(TEXT.append("] ").append(fields.group(1)).append(' ').append(fields.group(5)));
  }

  private static void layOutJson(String line) throws IOException {
    String ts = "", level = "", thread = "", logger = "", message = "";
    try (JsonParser parser = JSON.createParser(line)) {
      parser.nextToken();
      while (parser.nextToken() == JsonToken.FIELD_NAME) {
        String name = parser.currentName();
        parser.nextToken();
        switch (name) {
          case "ts" -> ts = parser.getText();
          case "level" -> level = parser.getText();
          case "thread" -> thread = parser.getText();
          case "logger" -> logger = parser.getText();
          case "message" -> message = parser.getText();
          default -> parser.skipChildren();
        }
      }
    }
    if (level.equals("DEBUG")) return;
    TEXT.setLength(0);
    TEXT.append(ts).append(' ').append(level).append(" [").append(thread).append("] ");
    LOG.info(TEXT.append(logger).append(" - ").append(message));
  }
}
