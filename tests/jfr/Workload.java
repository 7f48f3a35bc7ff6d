import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import javax.tools.ToolProvider;
import jdk.jfr.Recording;

/** Workload OUTPUT SECONDS CHUNKS SOURCE: records itself while it compiles SOURCE again and again. */
public class Workload {
    public static void main(String[] arguments) throws Exception {
        int chunks = Integer.parseInt(arguments[2]);
        long nanosecondsEach = Long.parseLong(arguments[1]) * 1_000_000_000 / chunks;
        Files.createDirectories(Path.of("classes"));
        try (Recording recording = new Recording(Map.of(
                "jdk.ExecutionSample#enabled", "true", "jdk.ExecutionSample#period", "1 ms",
                "jdk.NativeMethodSample#enabled", "true", "jdk.NativeMethodSample#period", "1 ms",
                "jdk.ObjectAllocationSample#enabled", "true", "jdk.ObjectAllocationSample#throttle", "300/s",
                "jdk.ObjectAllocationSample#stackTrace", "true",
                "jdk.GarbageCollection#enabled", "true", "jdk.ActiveSetting#enabled", "true"))) {
            recording.start();
            for (int chunk = 0; chunk < chunks; chunk++) {
                if (chunk > 0)
                    beginChunk();
                for (long end = System.nanoTime() + nanosecondsEach; System.nanoTime() < end;)
                    ToolProvider.getSystemJavaCompiler().run(null, null, null, "-d", "classes", arguments[3]);
            }
            recording.stop();
            recording.dump(Path.of(arguments[0]));
        }
    }

    /** The JVM begins a chunk whenever a recording starts. */
    static void beginChunk() {
        new Recording().start();
    }
}
