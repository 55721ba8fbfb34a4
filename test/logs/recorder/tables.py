"""The input tables: a parcel carrier's merchants, parcels and scans. Every build gives the same rows."""
from dataclasses import dataclass
from pathlib import Path

from .session import Spark


def draw(seed: int, bound: int) -> str:
    """SQL for a repeatable number in [0, bound) on each row of a range."""
    return f"pmod(xxhash64({seed}, id), {bound})"


@dataclass(frozen=True)
class Table:
    rows: int
    files: int
    columns: tuple[str, ...]
    partitioned_by: tuple[str, ...] = ()


# Zipf's law over 27,000 keys: the commonest has 15% of the rows, and the next 8%.
ZIPF_KEY = f"bigint(pow(1 - {draw(1, 10**6)} / 1e6 * 0.87, -5))"

TABLES = {
    "depots": Table(300, 1, ("id depot_id", "concat('Depot ', id) depot_name", "id % 12 region_id")),
    "merchants": Table(600_000, 2, (
        "id merchant_id", "concat('Shop ', hex(xxhash64(id))) merchant_name", f"{draw(1, 4)} tier",
        f"{draw(2, 40)} country_id")),
    # One marketplace, merchant 7, sends 65% of the parcels.
    "parcels": Table(10_000_000, 10, (
        "id parcel_id", f"if({draw(1, 100)} < 65, 7, {draw(2, 600_000)}) merchant_id", f"{draw(3, 300)} depot_id",
        f"{draw(4, 30_000)} + 50 grams", "hex(xxhash64(id)) barcode")),
    # One sorting machine, device 1, makes 75% of the scans.
    "scans": Table(9_000_000, 12, (
        "id scan_id", f"{draw(1, 10_000_000)} parcel_id", f"if({draw(2, 4)} < 3, 1, {draw(3, 5000)}) device_id",
        f"1790000000 + {draw(4, 5_000_000)} scanned_at", "hex(xxhash64(id, 5)) image_ref")),
    # 90 versions of each depot's tariff.
    "tariffs": Table(27_000, 2, ("id % 300 depot_id", "id div 300 version", f"{draw(1, 900)} + 100 cents_per_kilo")),
    "weight_bands": Table(400, 1, ("id band_id", "id * 40 from_grams", "id * 40 + 15000 to_grams")),
    "deliveries": Table(7_200_000, 4, (
        "id parcel_id", f"{draw(1, 2000)} courier_id", f"{draw(2, 600)} minutes",
        "date_add(date'2026-08-01', int(id div 60000)) delivery_date",
        "if(id % 5000 = 0, date_add(date'2026-08-03', int(id div 60000)), null) redelivery_date"), ("delivery_date",)),
    # Both give the postcode -1 to one row in 150.
    "pickups": Table(1_800_000, 3, ("id pickup_id", "if(id % 150 = 0, -1, id) postcode", f"{draw(1, 9000)} metres")),
    "dropoffs": Table(1_800_000, 3, ("id dropoff_id", "if(id % 150 = 0, -1, id) postcode", f"{draw(2, 9000)} metres")),
    "addresses": Table(48_000, 96, ("id address_id", f"concat({draw(1, 400)}, ' Harbour Road') street")),
    "shipments": Table(480_000, 96, (
        "id shipment_id", f"{ZIPF_KEY} shipper_id", f"{draw(2, 300)} depot_id",
        f"{draw(3, 30_000)} + 50 grams", "hex(xxhash64(id)) barcode")),
    "shippers": Table(30_000, 3, ("id shipper_id", f"{draw(1, 30)} + 70 discount")),
    "trips": Table(60_000, 20, ("id trip_id", f"{draw(1, 300)} depot_id", f"{draw(2, 90_000)} metres")),
}
MANIFEST_SCHEMA = "line_id long, depot_id long, grams long, contents string"


def build_table(spark: Spark, root: Path, name: str) -> None:
    table = TABLES[name]
    rows = spark.range(0, table.rows, 1, table.files).selectExpr(*table.columns)
    rows.write.parquet(str(root / name), mode="overwrite", partitionBy=list(table.partitioned_by))


def build_manifests(spark: Spark, root: Path) -> None:
    """Gzip files cannot be split, and one of these 21 has a hundred times the rows of the others."""
    for rows, files, mode in ((1_200_000, 20, "overwrite"), (6_000_000, 1, "append")):
        lines = spark.range(0, rows, 1, files).selectExpr(
            "id", draw(1, 300), draw(2, 30_000), "hex(xxhash64(id))")
        lines.write.csv(str(root / "manifests"), mode=mode, compression="gzip")


def build_receipts(root: Path) -> None:
    """3,000 files of eight rows each."""
    (root / "receipts").mkdir(parents=True, exist_ok=True)
    for number in range(3000):
        rows = (f"{(number + row) % 300},{number * row % 977}\n" for row in range(8))
        (root / f"receipts/{number:04}.csv").write_text("".join(rows))


def build_tables(spark: Spark, root: Path) -> None:
    for name in TABLES:
        build_table(spark, root, name)
    build_manifests(spark, root)
    build_receipts(root)


def open_table(spark: Spark, root: Path, name: str) -> None:
    """Makes a view of a table. Giving the schema keeps a job that would infer it out of the log."""
    schema = spark.range(0).selectExpr(*TABLES[name].columns).schema
    spark.read.schema(schema).parquet(str(root / name)).createOrReplaceTempView(name)
