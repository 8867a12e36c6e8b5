import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.stream.Collectors;
import org.apache.maven.artifact.versioning.ComparableVersion;
import org.apache.maven.artifact.versioning.DefaultArtifactVersion;
import org.apache.maven.artifact.versioning.InvalidVersionSpecificationException;
import org.apache.maven.artifact.versioning.VersionRange;

/** Answers the questions of differential_test.go with Maven's own classes. */
public class Oracle {
    public static void main(String[] args) {
        var lines = new BufferedReader(new InputStreamReader(System.in)).lines();
        System.out.println(lines.map(line -> answer(line.split("\t", -1))).collect(Collectors.joining("\n")));
    }

    static String answer(String[] question) {
        if (question[0].equals("order")) {
            return "" + Integer.signum(new ComparableVersion(question[1]).compareTo(new ComparableVersion(question[2])));
        }
        try {
            return "" + VersionRange.createFromVersionSpec(question[1]).containsVersion(new DefaultArtifactVersion(question[2]));
        } catch (InvalidVersionSpecificationException e) {
            return "invalid";
        }
    }
}
