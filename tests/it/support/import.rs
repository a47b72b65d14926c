//! An import, as its token works on it.

use serde_json::{Value, json};

use super::{Client, Receipt, Reply, Server, wait_for};

#[derive(Debug, Clone)]
pub struct Import {
    pub id: String,
    pub token: String,
}

/// An import's token, on one server.
pub struct Customer<'s> {
    pub client: Client<'s>,
    path: String,
}

impl Client<'_> {
    #[track_caller]
    pub fn import(&self, terms: Value) -> Import {
        let reply = self.post("/v1/imports", terms.to_string());
        assert_eq!(reply.status, 201, "{}", reply.text());
        let text = |name| reply.json()[name].as_str().map(String::from).unwrap();
        Import { id: text("id"), token: text("token") }
    }
}

impl Import {
    pub fn path(&self, rest: &str) -> String {
        format!("/v1/imports/{}{rest}", self.id)
    }

    pub fn on<'s>(&self, server: &'s Server) -> Customer<'s> {
        Customer { client: server.with(&self.token), path: self.path("") }
    }

    /// The job that it becomes, which has no token.
    pub fn job(&self) -> Receipt {
        Receipt { id: self.id.clone(), token: String::new() }
    }
}

impl Customer<'_> {
    pub fn get(&self, rest: &str) -> Reply {
        self.client.get(&format!("{}{rest}", self.path))
    }

    pub fn put(&self, query: &str, content: impl AsRef<[u8]>) -> Reply {
        self.client.send("PUT", &format!("{}/file?{query}", self.path), &[], content)
    }

    pub fn patch(&self, change: Value) -> Reply {
        self.client.send("PATCH", &self.path, &[], change.to_string())
    }

    pub fn confirm(&self, revision: Option<u64>) -> Reply {
        self.client.post(&format!("{}/confirm", self.path), json!({"revision": revision}).to_string())
    }

    /// The import, once it is not being read.
    #[track_caller]
    pub fn settled(&self) -> Value {
        wait_for("an import to be read", || {
            let reply = self.get("?wait=10");
            assert_eq!(reply.status, 200, "{}", reply.text());
            Some(reply.json()).filter(|import| import["status"] != "reading")
        })
    }

    #[track_caller]
    pub fn send(&self, content: impl AsRef<[u8]>) -> Value {
        self.accepted(&self.put("", content))
    }

    #[track_caller]
    pub fn change(&self, change: Value) -> Value {
        self.accepted(&self.patch(change))
    }

    #[track_caller]
    pub fn accepted(&self, reply: &Reply) -> Value {
        assert_eq!(reply.status, 202, "{}", reply.text());
        self.settled()
    }

    /// Each row as its number, its values, and the columns of its rejects.
    #[track_caller]
    pub fn review(&self, query: &str) -> Value {
        let short = |row: &Value| {
            let values: Value = row["values"].as_object().unwrap().values().cloned().collect();
            let bad: Value = row["rejects"].as_array().unwrap().iter().map(|reject| reject["column"].clone()).collect();
            json!([row["row"], values, bad])
        };
        self.get(&format!("/review?{query}")).rows().as_array().unwrap().iter().map(short).collect()
    }
}
