//! Forms as real clients write them.

use crate::support::*;

fn send(server: &Server, boundary: &str, headers: &str) -> Reply {
    let body = format!("--{boundary}\r\n{headers}\r\n\r\nn\n1\n\r\n--{boundary}--\r\n");
    server.post("/v1/ingest", &[("content-type", &format!("multipart/form-data; boundary={boundary}"))], body)
}

#[test]
fn a_files_name_is_found_however_it_is_written() {
    let server = Server::start(&[]);
    for (parameters, name) in [
        (r#"filename="the name of it.csv"; name="file""#, "the name of it.csv"),
        (r#"NAME=file; FILENAME=a.csv"#, "a.csv"),
        (r#"name="file"; filename="größe; 2.csv""#, "größe; 2.csv"),
        (r#"name="file"; filename="C:\orders\a \"b\".csv""#, r#"C:\orders\a "b".csv"#),
        ("name=file; filename*=UTF-8''gr%C3%B6%C3%9Fe.csv", "größe.csv"),
        (r#"name=file; filename="=?utf-8?B?Z3LDtsOfZS5jc3Y=?=""#, "größe.csv"),
    ] {
        let reply = send(&server, "----=_Part_0", &format!("Content-Disposition: form-data; {parameters}"));
        assert_eq!(reply.json()["file"]["name"], name, "{}", reply.text());
    }
}

#[test]
fn an_encoded_name_is_a_claim_like_any_other() {
    let server = Server::start(&[]);
    let plain = send(&server, "b", "Content-Disposition: form-data; name=file; filename=a.exe");
    let encoded = send(&server, "b", "Content-Disposition: form-data; name=file; filename*=UTF-8''a%2Eexe");
    assert_eq!((encoded.status, encoded.text()), (415, plain.text()));
}

#[test]
fn a_part_in_base64_is_refused() {
    let headers = "Content-Disposition: form-data; name=file\r\nContent-Transfer-Encoding: ";
    let server = Server::start(&[]);
    send(&server, "b", &format!("{headers}BASE64")).assert_refused(400, "bad_request", "as they are");
    assert_eq!(send(&server, "b", &format!("{headers}binary")).status, 200);
}
