"""Other forms of logs that are already scrubbed, written by Spark's own classes."""
import json
import shutil
from pathlib import Path

from .scrub import read_zstd
from .session import Spark

CODECS = {"lz4": "LZ4CompressionCodec", "lzf": "LZFCompressionCodec", "snappy": "SnappyCompressionCodec"}
UNFLUSHED = {"SparkListenerStageSubmitted", "SparkListenerTaskStart", "SparkListenerTaskEnd",
             "SparkListenerEnvironmentUpdate"}


def write_codecs(spark: Spark, log: Path) -> None:
    """Writes the log again in each other codec, flushing after the same events as Spark does."""
    jvm, lines = spark._jvm, read_zstd(log).splitlines(keepends=True)
    for suffix, class_name in CODECS.items():
        codec = getattr(jvm.org.apache.spark.io, class_name)(spark._jsc.sc().conf())
        stream = codec.compressedOutputStream(jvm.java.io.FileOutputStream(str(log.with_suffix(f".{suffix}"))))
        for line in lines:
            stream.write(line.encode())
            if json.loads(line)["Event"] not in UNFLUSHED:
                stream.flush()
        stream.close()


def compact(spark: Spark, formats: Path) -> None:
    """Copies the rolling log to compacted/, and compacts all but its last part as a History Server would."""
    (rolling,) = formats.glob("eventlog_v2_*")
    shutil.rmtree(formats / "compacted", ignore_errors=True)
    copy = shutil.copytree(rolling, formats / "compacted" / rolling.name)
    history, hadoop = spark._jvm.org.apache.spark.deploy.history, spark._jsc.hadoopConfiguration()
    path = spark._jvm.org.apache.hadoop.fs.Path(str(copy))
    files = path.getFileSystem(hadoop).getRawFileSystem()
    parts = history.RollingEventLogFilesFileReader(files, path).listEventLogFiles()
    history.EventLogFileCompactor(spark._jsc.sc().conf(), hadoop, files, 1, 0.7).compact(parts)
    if not list(copy.glob("*.compact")):
        raise RuntimeError(f"Spark found too little to compact in {rolling}")
