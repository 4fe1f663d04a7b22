//! The resources that are created, listed and deleted alike, with Cloudflare's codes and interlocks.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use super::{Cloud, Refusal, Reply};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Collection {
    Database,
    Namespace,
    Bucket,
    Queue,
    Consumer,
    Policy,
    Application,
    Record,
    Route,
}

use Collection::*;

pub(super) struct Shape {
    pub id: &'static str,
    pub name: &'static str,
    /// `None` where two may share a name.
    duplicate: Option<u32>,
    missing: u32,
}

impl Collection {
    pub const ALL: [Self; 9] =
        [Database, Namespace, Bucket, Queue, Consumer, Policy, Application, Record, Route];

    pub(super) fn shape(self) -> Shape {
        let (id, name, duplicate, missing) = match self {
            Database => ("uuid", "name", Some(7502), 7404),
            Namespace => ("id", "title", Some(10014), 10013),
            Bucket => ("creation_date", "name", Some(10004), 10006),
            Queue => ("queue_id", "queue_name", Some(11009), 11000),
            Consumer => ("consumer_id", "queue_id", Some(11004), 11006),
            Policy => ("id", "name", None, 0),
            Application => ("id", "domain", Some(11010), 11021),
            Record => ("id", "name", None, 81044),
            Route => ("id", "pattern", Some(10020), 10009),
        };
        Shape { id, name, duplicate, missing }
    }

    pub(super) fn missing(self) -> Refusal {
        Refusal::new(404, self.shape().missing, format!("no such {self:?}"))
    }
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn each(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

impl Cloud {
    pub fn all(&self, collection: Collection) -> impl Iterator<Item = &Value> {
        self.items[&collection].values()
    }

    pub fn named(&self, collection: Collection, name: &str) -> Option<&Value> {
        self.all(collection).find(|item| item[collection.shape().name] == name)
    }

    pub fn id_of(&self, collection: Collection, name: &str) -> String {
        text(&self.named(collection, name).expect(name)[collection.shape().id]).into()
    }

    pub(super) fn item(&self, collection: Collection, id: &str) -> Reply<&Value> {
        self.items[&collection].get(id).ok_or_else(|| collection.missing())
    }

    pub(super) fn name_of(&self, collection: Collection, id: &str) -> Reply<String> {
        Ok(text(&self.item(collection, id)?[collection.shape().name]).into())
    }

    /// Creates something as its owner would in the dashboard, and gives its id.
    pub fn add(&mut self, collection: Collection, name: &str, mut body: Value) -> String {
        body[collection.shape().name] = name.into();
        text(&self.create(collection, body).unwrap()[collection.shape().id]).into()
    }

    pub fn edit(&mut self, collection: Collection, name: &str) -> &mut Value {
        let id = self.id_of(collection, name);
        self.items.get_mut(&collection).unwrap().get_mut(&id).unwrap()
    }

    /// Takes something away, whatever holds it in place.
    pub fn lose(&mut self, collection: Collection, name: &str) {
        self.remove(collection, &self.id_of(collection, name));
    }

    pub(super) fn create(&mut self, collection: Collection, mut item: Value) -> Reply<Value> {
        let shape = collection.shape();
        let name = text(&item[shape.name]).to_owned();
        if let Some(code) = shape.duplicate.filter(|_| self.named(collection, &name).is_some()) {
            return Err(Refusal::new(409, code, format!("{name} already exists")));
        }
        let is_twin =
            |other: &Value| ["name", "type", "content"].iter().all(|field| other[field] == item[field]);
        if collection == Record && self.all(Record).any(is_twin) {
            return Err(Refusal::new(400, 81058, "an identical record already exists"));
        }
        self.resolve_references(collection, &item)?;

        // The same in every run, unless that run makes the resource twice.
        let birth =
            self.births.entry((collection, name.clone())).and_modify(|count| *count += 1).or_default();
        let mut hasher = DefaultHasher::new();
        (collection, &name, *birth).hash(&mut hasher);
        let id = format!("{:016x}", hasher.finish());
        item[shape.id] = id.clone().into();
        match collection {
            Database => drop(self.databases.insert(name, Default::default())),
            Namespace => drop(self.values.insert(name, Default::default())),
            Bucket => drop(self.objects.insert(name, Default::default())),
            Queue => item["settings"] = json!({ "delivery_delay": 0, "delivery_paused": false }),
            Application => item["aud"] = format!("aud-{id}").into(),
            _ => {}
        }
        self.items.get_mut(&collection).unwrap().insert(id, item.clone());
        Ok(item)
    }

    /// What the body leaves out is lost, but for what Cloudflare itself assigned.
    pub(super) fn replace(&mut self, collection: Collection, id: &str, mut item: Value) -> Reply<Value> {
        let old = self.item(collection, id)?;
        for field in [collection.shape().id, "aud"].into_iter().filter(|field| !old[field].is_null()) {
            item[field] = old[field].clone();
        }
        self.resolve_references(collection, &item)?;
        self.items.get_mut(&collection).unwrap().insert(id.into(), item.clone());
        Ok(item)
    }

    pub(super) fn delete(&mut self, collection: Collection, id: &str) -> Reply<Value> {
        let name = self.name_of(collection, id)?;
        let interlock = match collection {
            Bucket => (!self.objects[&name].is_empty()).then_some(10008),
            Queue => {
                let mut bindings = self.workers.values().flat_map(|worker| &worker.serving().bindings);
                let is_bound = bindings.any(|binding| binding["queue_name"] == name)
                    || self.all(Consumer).any(|it| it["queue_id"] == id || it["dead_letter_queue"] == name);
                is_bound.then_some(11005)
            }
            Policy => {
                let mut attached =
                    self.all(Application).flat_map(|application| each(&application["policies"]));
                attached.any(|policy| policy["id"] == id).then_some(0)
            }
            _ => None,
        };
        if let Some(code) = interlock {
            return Err(Refusal::new(409, code, format!("{name} is in use")));
        }
        self.remove(collection, id);
        Ok(Value::Null)
    }

    fn remove(&mut self, collection: Collection, id: &str) {
        let name = self.name_of(collection, id).unwrap();
        self.items.get_mut(&collection).unwrap().remove(id);
        match collection {
            Database => drop(self.databases.remove(&name)),
            Namespace => drop(self.values.remove(&name)),
            Bucket => drop(self.objects.remove(&name)),
            Queue => self.items.get_mut(&Consumer).unwrap().retain(|_, consumer| consumer["queue_id"] != id),
            _ => {}
        }
    }

    /// Refuses a reference to what is absent, but for a dead-letter queue, which is made unasked.
    fn resolve_references(&mut self, collection: Collection, item: &Value) -> Reply<()> {
        match collection {
            Consumer => {
                self.item(Queue, text(&item["queue_id"]))?;
                self.worker(text(&item["script_name"]))?;
                if let Some(name) = item["dead_letter_queue"].as_str()
                    && self.named(Queue, name).is_none()
                {
                    self.add(Queue, name, json!({}));
                }
            }
            Route if !self.workers.contains_key(text(&item["script"])) => {
                return Err(Refusal::new(400, 10019, "no such script"));
            }
            Application if each(&item["policies"]).any(|it| self.item(Policy, text(&it["id"])).is_err()) => {
                return Err(Refusal::new(400, 0, "no such policy"));
            }
            _ => {}
        }
        Ok(())
    }
}
