import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.HdfsConfiguration;

/** Writes to HDFS as Spark's event logger does, with hflush on an open file. Takes tab-separated commands. */
public class HdfsWriter {
  public static void main(String[] arguments) throws Exception {
    FileSystem hdfs = FileSystem.get(new HdfsConfiguration());
    Map<Path, FSDataOutputStream> open = new HashMap<>();
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = commands.readLine()) != null;) {
      String[] words = line.split("\t", -1);
      Path path = new Path(words[1]);
      switch (words[0]) {
        case "write":
          if (!open.containsKey(path)) open.put(path, hdfs.create(path));
          open.get(path).write(Base64.getDecoder().decode(words[2]));
          open.get(path).hflush();
          break;
        case "close":
          open.remove(path).close();
          break;
        case "rename":
          hdfs.rename(path, new Path(words[2]));
          break;
        case "mkdir":
          hdfs.mkdirs(path);
          hdfs.setPermission(path, new FsPermission(words[2]));
          break;
        default:
          throw new IllegalArgumentException(words[0]);
      }
      System.out.println("done");
    }
  }
}
