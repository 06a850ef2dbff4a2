package seed_runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;

/** Lines of URL-encoded fields with tabs between, to and from seed. Standard input is a socket. */
final class Channel {
    private static final BufferedReader IN =
        new BufferedReader(new InputStreamReader(new FileInputStream(FileDescriptor.in), UTF_8));
    private static final PrintStream OUT =
        new PrintStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.in)), false, UTF_8);

    private Channel() {
    }

    /** Empty once seed has gone. */
    static List<String> receive() throws IOException {
        flush();
        String line = IN.readLine();
        var fields = new ArrayList<String>();
        for (String field : line == null ? new String[0] : line.split("\t", -1)) {
            fields.add(URLDecoder.decode(field, UTF_8));
        }
        return fields;
    }

    static void send(String kind, Object... fields) {
        var line = new StringBuilder(kind);
        for (Object field : fields) {
            line.append('\t').append(URLEncoder.encode(field.toString(), UTF_8));
        }
        OUT.print(line.append('\n'));
    }

    static void flush() {
        OUT.flush();
    }
}
