//! Looking at what a session has.

use std::sync::Arc;

use super::Engine;
use crate::base::error::Error;
use crate::model::inspect::Inspect;
use crate::model::request::Request;
use crate::run::activity::{Activity, State};
use crate::run::context::Context;
use crate::run::handle::Run;

impl Engine {
    /// Sends a look on its way, and returns at once. Its result has `variables` or a `table`. It
    /// never starts a session. Also gives the request that stands for it.
    pub fn inspect(&self, mut inspect: Inspect, context: Context) -> Result<(Run, Request), Error> {
        for name in [&mut inspect.session, &mut inspect.kernel, &mut inspect.language] {
            name.take_if(|name| name.is_empty());
        }
        let known = |name: &str| {
            self.with_languages(|all| Some(all.resolve(Some(name), "").ok()?.name().to_owned()))
        };
        inspect.language = inspect.language.map(|name| known(&name).unwrap_or(name));
        let activities = self.list();
        let resident = choose(&activities, &inspect)?;
        if let Some(resident) = resident {
            let name = if resident.is_kernel { &mut inspect.kernel } else { &mut inspect.session };
            name.get_or_insert_with(|| resident.title.clone());
            inspect.language = Some(resident.language.clone());
            inspect.target.clone_from(&resident.target);
        } else if inspect.kernel.is_none() {
            inspect.session.get_or_insert_with(|| "default".into());
        }
        let may_start_it =
            |other: &Activity| !matches!(other.state, State::Session | State::LeftBehind);
        let is_absent =
            resident.is_none() && inspect.kernel.is_none() && !activities.iter().any(may_start_it);

        let (request, mut look) = inspect.into_parts(context.caller)?;
        look.is_absent = is_absent;
        let mut checked = self.check(request.clone(), &context)?;
        checked.look = Some(Arc::new(look));
        Ok((self.start(checked, context)?, request))
    }
}

/// The live interpreter that is meant. Of several, that is the one with the default name and language.
fn choose<'a>(
    activities: &'a [Activity],
    inspect: &Inspect,
) -> Result<Option<&'a Activity>, Error> {
    let is_meant = |activity: &&Activity| {
        let is_named = match (&inspect.session, &inspect.kernel) {
            (Some(name), _) => !activity.is_kernel && *name == activity.title,
            (None, Some(name)) => activity.is_kernel && name.eq_ignore_ascii_case(&activity.title),
            (None, None) => true,
        };
        let has_language = inspect.language.as_ref().is_none_or(|name| *name == activity.language);
        let is_there = inspect.target.is_none() || inspect.target == activity.target;
        activity.state == State::Session && is_named && has_language && is_there
    };
    let mut found: Vec<_> = activities.iter().filter(is_meant).collect();
    if found.iter().any(|it| it.title == "default") {
        found.retain(|it| it.title == "default");
    }
    let has_one_name = found.iter().all(|other| other.title == found[0].title);
    let is_usual = |it: &&Activity| it.language == "python" && it.target.is_none();
    if has_one_name && found.iter().any(is_usual) {
        found.retain(is_usual);
    } else if has_one_name && inspect.language.is_some() && found.len() > 1 {
        found.retain(|it| it.target.is_none());
    }
    if found.len() > 1 {
        let names: Vec<_> =
            found.iter().map(|it| format!("{} ({})", it.title, it.language)).collect();
        let problem =
            format!("give session and language, as these are alive: {}", names.join(", "));
        return Err(Error::invalid("session", problem));
    }
    Ok(found.pop())
}
