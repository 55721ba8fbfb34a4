import java.util.concurrent.TimeUnit;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.api.java.UDF2;

/**
 * A UDF that returns its first argument and takes its second in microseconds. It sleeps, so a small machine can run
 * many tasks at once, and it sleeps to a deadline, so waits for the CPU do not add up.
 */
public class Slow implements UDF2<Long, Number, Long> {
  private static final long SHORTEST_SLEEP_NANOS = 100_000_000;
  private static final ThreadLocal<Task> CURRENT = new ThreadLocal<>();

  private static final class Task {
    final TaskContext context = TaskContext.get();
    final double slowdown = property("slowdown." + System.getenv("WORKER"), 1);
    final double failAfterRows = context.attemptNumber() == 0
        ? property("failAfterRows." + context.partitionId(), Double.MAX_VALUE) : Double.MAX_VALUE;
    long deadline = System.nanoTime();
    long rows;

    double property(String name, double otherwise) {
      String value = context.getLocalProperty(name);
      return value == null ? otherwise : Double.parseDouble(value);
    }
  }

  @Override
  public Long call(Long value, Number micros) throws Exception {
    Task task = CURRENT.get();
    if (task == null || task.context != TaskContext.get()) {
      task = new Task();
      CURRENT.set(task);
    }
    if (++task.rows > task.failAfterRows) {
      throw new java.net.SocketException("Connection reset");
    }
    task.deadline += (long) (micros.doubleValue() * task.slowdown * 1000);
    long ahead = task.deadline - System.nanoTime();
    if (ahead > SHORTEST_SLEEP_NANOS) {
      TimeUnit.NANOSECONDS.sleep(ahead);
    }
    return value;
  }
}
