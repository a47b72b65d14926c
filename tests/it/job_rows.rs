//! A job's `/rows` and `/rejects`: the same answers as `/v1/ingest`, in pages.

use std::sync::Arc;

use arrow_array::types::Int64Type;
use arrow_array::*;
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde_json::{Value, json};

use crate::formats::fixtures;
use crate::jobs::blobs;
use crate::support::*;

/// An Arrow stream with a column of each type, and a row of nulls.
pub fn every_type() -> Vec<u8> {
    fn column<A: Array + From<Vec<Option<T>>> + 'static, T>(value: T) -> ArrayRef {
        Arc::new(A::from(vec![Some(value), None]))
    }
    let decimal = Decimal128Array::from(vec![Some(1250), None]).with_precision_and_scale(30, 2).unwrap();
    let zoned = TimestampMicrosecondArray::from(vec![Some(1_709_288_430_250_000), None]).with_timezone("UTC");
    let batch = RecordBatch::try_from_iter([
        ("bool", column::<BooleanArray, _>(true)),
        ("int", column::<Int64Array, _>(i64::MAX)),
        ("float", column::<Float64Array, _>(0.1)),
        ("decimal", Arc::new(decimal)),
        ("text", column::<StringArray, _>("=é")),
        ("date", column::<Date32Array, _>(19_783)),
        ("time", column::<Time64MicrosecondArray, _>(37_230_250_000)),
        ("timestamp", column::<TimestampNanosecondArray, _>(1_709_288_430_000_000_001)),
        ("timestamptz", Arc::new(zoned)),
        ("duration", column::<DurationSecondArray, _>(90_061)),
        ("bytes", column::<BinaryArray, &[u8]>(b"\x00\xff")),
        ("json", Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>([Some([Some(1), None]), None]))),
    ])
    .unwrap();
    let mut writer = StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

/// Three sheets of numbers, of which the first has one word among them and the last two.
pub fn three_sheets() -> Vec<u8> {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    for (name, number, words) in [("North", 1, &["one"][..]), ("1", 2, &[]), ("South", 3, &["two", "three"])] {
        let sheet = workbook.add_worksheet().set_name(name).unwrap();
        sheet.write(0, 0, "n").unwrap().write(1, 0, number).unwrap().write_column(2, 0, words.to_vec()).unwrap();
    }
    workbook.save_to_buffer().unwrap()
}

/// `{"fields":[{"name":"n","type":"integer"}]}`
pub const N_IS_AN_INTEGER: &str = "schema=%7B%22fields%22:%5B%7B%22name%22:%22n%22,%22type%22:%22integer%22%7D%5D%7D";

/// All of an answer but its `usage`, which differs from run to run.
fn essence(reply: &Reply, output: &str) -> (Vec<String>, String) {
    assert_eq!(reply.status, 200, "{}", reply.text());
    let without_usage = |json: &str| {
        let start = json.find("\"usage\":{").unwrap();
        format!("{}{}", &json[..start], &json[start + json[start..].find('}').unwrap()..])
    };
    let columnar = |schema: arrow_schema::SchemaRef, reader: &mut dyn RecordBatchReader| {
        let batches: Vec<_> = reader.map(Result::unwrap).collect();
        let rows = batches.iter().flat_map(|batch| (0..batch.num_rows()).map(|row| batch.slice(row, 1)));
        let rows: String = rows.map(|row| format!("{:?}", row.columns())).collect();
        format!("{} {:?} {rows}", without_usage(&schema.metadata()["rowgate.report"]), schema.fields())
    };
    let body = match output {
        "json" => without_usage(reply.text()),
        "arrow" => {
            let mut reader = StreamReader::try_new(&reply.body[..], None).unwrap();
            columnar(reader.schema(), &mut reader)
        }
        "parquet" => {
            let builder = ParquetRecordBatchReaderBuilder::try_new(bytes::Bytes::from(reply.body.clone())).unwrap();
            columnar(builder.schema().clone(), &mut builder.build().unwrap())
        }
        _ => reply.text().into(),
    };
    let headers = ["content-type", "rowgate-row-count", "rowgate-reject-count", "rowgate-warnings"];
    (headers.map(|name| format!("{:?}", reply.headers.get(name))).into(), body)
}

fn finished(server: &Server, query: &str, content: impl AsRef<[u8]>) -> Receipt {
    let job = server.without_credential().submit(query, content);
    server.without_credential().ended(&job);
    job
}

#[test]
fn stored_rows_are_those_of_ingest_in_every_output() {
    let server = Server::start(&[]);
    let typed = server.ingest("", every_type()).json();
    assert!(typed["columns"].as_array().unwrap().iter().all(|column| column["name"] == column["type"]), "{typed}");
    let names = ["orders.csv", "stock.xlsx", "five-thousand.csv.gz", "table.parquet", "table.json", "table.zip"];
    let files = fixtures("ordinary").into_iter().filter(|path| names.iter().any(|name| path.ends_with(name)));
    let mut cases: Vec<_> = files.map(|path| ("", std::fs::read(path).unwrap())).collect();
    assert_eq!(cases.len(), names.len());
    let (untidy, under_schema) =
        ("Title\n\nn,day\n1,13/01/2024\n2\n3,4,5\n4,14/01/2024\n", format!("{N_IS_AN_INTEGER}&on_bad_row=skip"));
    cases.extend([
        ("", every_type()),
        ("row_numbers=true&columns=time&columns=int", every_type()),
        ("", "a,b\n".into()),
        ("on_bad_row=skip&limit=2&filename=a.csv", untidy.into()),
        ("preview=1", ORDERS_CSV.into()),
        ("table=South", three_sheets()),
        ("member=*&row_numbers=true", zipped(&[("a.csv", "n\n1\n"), ("b.csv", "m,n\nx,2.5\n")])),
        (&under_schema, "n,more\n1,1\nx,2\n".into()),
        ("", "long,edge,past\n1000000000000000,9007199254740992,9007199254740993\n".into()),
    ]);
    for (query, content) in cases {
        let job = finished(&server, query, &content);
        for output in
            ["json", "ndjson", "csv", "arrow", "parquet", "schema", "ndjson&big_ints=string", "csv&formulas=keep"]
        {
            let stored = essence(&server.get(&job.path(&format!("/rows?output={output}")), &[]), output);
            let direct = essence(&server.ingest(&format!("{query}&output={output}"), &content), output);
            assert!(
                stored == direct,
                "{query}, {output}: {:?} {:.3000}\n{:?} {:.3000}",
                stored.0,
                stored.1,
                direct.0,
                direct.1
            );
        }
    }
}

const MANY: usize = 60_000;

fn numbered(row: usize) -> String {
    format!("{row},row {row} of a table that fills many pages\r\n")
}

fn many_rows(server: &Server) -> Receipt {
    finished(server, "output=csv", format!("n,text\r\n{}", String::from_iter((0..MANY).map(numbered))))
}

#[test]
fn any_page_holds_just_its_rows() {
    let (server, mut random) = (Server::start(&[]), fastrand::Rng::with_seed(8));
    let job = many_rows(&server);
    let edges = [(0, 0), (0, MANY), (MANY - 1, 5), (MANY, 1), (usize::MAX, usize::MAX), (1, usize::MAX)];
    let at_batch_ends = (10..16).flat_map(|power| [((1 << power) - 1, 2), (1 << power, 1)]);
    let anywhere = (0..40).map(|round| (random.usize(..MANY), random.usize(..[10, 20_000][round % 2])));
    for (offset, limit) in edges.into_iter().chain(at_batch_ends).chain(anywhere) {
        let page = server.get(&job.path(&format!("/rows?offset={offset}&limit={limit}")), &[]);
        let rows = String::from_iter((0..MANY).skip(offset).take(limit).map(numbered));
        assert!(page.text() == format!("n,text\r\n{rows}"), "{offset}, {limit}: {:.200}", page.text());
        assert_eq!(page.header("rowgate-row-count"), MANY.to_string());
    }
}

/// Of the site's one job.
fn damage_result(site: &Site, damage: impl FnOnce(&mut [u8])) {
    let blob = wait_for("the upload to go", || Some(blobs(site)).filter(|all| all.len() == 1));
    let mut bytes = std::fs::read(&blob[0]).unwrap();
    damage(&mut bytes);
    std::fs::write(&blob[0], bytes).unwrap();
}

#[test]
fn a_deep_page_does_not_read_what_lies_before_it() {
    let site = Site::new();
    let server = site.serve(&[]);
    let job = many_rows(&server);
    damage_result(&site, |bytes| {
        let half = bytes.len() / 2;
        bytes[4096..half].fill(0xfe);
    });
    let deep = server.get(&job.path("/rows?offset=55000&limit=1"), &[]);
    assert_eq!(deep.text(), format!("n,text\r\n{}", numbered(55_000)));
    for offset in [0, 20_000] {
        server
            .get(&job.path(&format!("/rows?offset={offset}&limit=1")), &[])
            .assert_refused(500, "internal", "damaged");
    }
}

#[test]
fn one_flipped_bit_in_a_stored_page_is_an_error_and_not_another_value() {
    let site = Site::new();
    let server = site.serve(&[]);
    let job = many_rows(&server);
    damage_result(&site, |bytes| {
        // The first column holds each row's number, so this is the value in row 30,000.
        let value = memchr::memmem::find(bytes, &[30_000_i64, 30_001].map(i64::to_le_bytes).concat()).unwrap();
        bytes[value] ^= 1;
    });
    server.get(&job.path("/rows?offset=30000&limit=1"), &[]).assert_refused(500, "internal", "damaged");
}

#[test]
fn every_table_is_kept_with_its_own_report_and_rejects() {
    let server = Server::start(&[]);
    let job = finished(&server, &format!("table=*&on_bad_row=skip&{N_IS_AN_INTEGER}"), three_sheets());
    let get = |rest: &str| server.get(&job.path(rest), &[]);
    let facts = get("").json();
    let counts: Vec<_> = facts["reports"].as_array().unwrap().iter().map(|report| &report["reject_count"]).collect();
    assert_eq!((json!(counts), &facts["report"]), (json!([1, 0, 2]), &facts["reports"][0]));
    // A name comes before a position.
    for (table, number, words) in [
        ("", 1, json!(["one"])),
        ("table=1", 2, json!([])),
        ("table=South", 3, json!(["two", "three"])),
        ("table=3", 3, json!(["two", "three"])),
    ] {
        assert_eq!(get(&format!("/rows?{table}")).rows(), json!([{"n": number}]));
        let rejects = get(&format!("/rejects?{table}")).json();
        assert_eq!(
            Value::from_iter(rejects["rejects"].as_array().unwrap().iter().map(|reject| reject["value"].clone())),
            words
        );
    }
    assert_eq!(get("/rejects?table=South&offset=1").json()["rejects"][0]["value"], "three");
    get("/rows?table=West").assert_refused(422, "table_not_found", "South");
    get("/rows?table=*").assert_refused(400, "bad_request", "one table");
    let one = finished(&server, "", three_sheets());
    server.get(&one.path("/rows?table=South"), &[]).assert_refused(422, "table_not_found", "`table=*`");
}

#[test]
fn all_rejects_are_kept_whether_the_file_is_read_or_refused() {
    let server = Server::start(&[]);
    let file = format!("n\n{}", String::from_iter((0..10_000).map(|row| format!("{row}\n=bad{row}\n"))));
    for (on_bad_row, summary) in [("skip", "report"), ("refuse", "problem")] {
        let job = finished(&server, &format!("on_bad_row={on_bad_row}&{N_IS_AN_INTEGER}"), &file);
        let get = |rest: &str| server.get(&job.path(rest), &[]);
        let summary = get("").json()[summary].take();
        assert_eq!(
            (&summary["reject_count"], &get("/rejects?limit=100").json()["rejects"]),
            (&json!(10_000), &summary["rejects"])
        );
        let last = get("/rejects?offset=9999").json();
        assert_eq!(
            (&last["total"], &last["reject_count"], &last["rejects"][0]["row"]),
            (&json!(10_000), &json!(10_000), &json!(20_001))
        );
        let values: Vec<_> = ndjson(&get("/rejects?output=ndjson").body)
            .as_array()
            .unwrap()
            .iter()
            .map(|reject| reject["value"].clone())
            .collect();
        assert!(values == Vec::from_iter((0..10_000).map(|row| format!("=bad{row}"))));
        assert!(
            get("/rejects?output=csv&limit=1").text().starts_with("row,column,value,code,message\r\n3,n,\"'=bad0\",")
        );
        assert!(get("/rejects?output=csv&limit=1&formulas=keep").text().contains("3,n,=bad0,"));
    }
}

#[test]
fn the_submission_says_how_rows_are_written_until_the_reader_does() {
    let server = Server::start(&[]);
    let job = finished(&server, "output=csv&formulas=keep&big_ints=string", "id,n,f\n1,1,=1\n9007199254740993,2,x\n");
    let first =
        |query: &str, headers| server.get(&job.path(&format!("/rows?limit=1&{query}")), headers).text().to_owned();
    assert_eq!(first("", &[]), "id,n,f\r\n1,1,=1\r\n");
    assert_eq!(first("formulas=escape", &[]), "id,n,f\r\n1,1,\"'=1\"\r\n");
    let accept = [("accept", "application/x-ndjson")];
    assert_eq!(first("", &accept), "{\"id\":\"1\",\"n\":1,\"f\":\"=1\"}\n", "a column is spelt alike on every page");
    assert_eq!(first("big_ints=number", &accept), "{\"id\":1,\"n\":1,\"f\":\"=1\"}\n");
}

#[test]
fn bad_options_and_pages_that_are_too_large_are_told_why() {
    let server = Server::start(&["--max-result=100kB"]);
    let job = finished(&server, "", format!("{}\n{}", "n".repeat(1000), "1\n".repeat(1000)));
    let get = |rest: &str| server.get(&job.path(rest), &[]);
    for (rest, cause) in [
        ("/rows?skip_rows=1", "no option \"skip_rows\""),
        ("/rows?offset=-1", "`offset` cannot be"),
        ("/rejects?limit=all", "`limit` cannot be"),
        ("/rows?output=pdf", "`output` cannot be"),
        ("/rows?limit=1&limit=2", "twice"),
        ("?wait=soon", "`wait` cannot be"),
    ] {
        get(rest).assert_refused(400, "bad_request", cause);
    }
    get("/rows").assert_over("result", "`offset` and `limit`");
    assert_eq!(get("/rows?offset=990").rows().as_array().unwrap().len(), 10);
}
