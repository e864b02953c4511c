//! The releases of Istio's charts in a Terraform file (`helm/resource_helm_release.go` in
//! hashicorp/terraform-provider-helm). Any expression is a placeholder.

mod expressions;

use hcl_edit::Span as _;
use hcl_edit::expr::Expression;
use hcl_edit::structure::{Block, Body};

use super::helm::{HelmRelease, HelmValues, PublishedChart};
use super::inputs::Inputs;
use super::unchecked::{Unchecked, UncheckedKind};
use super::workspace::Workspace;
use crate::files::TreePath;
use crate::install::{chart_named_in, charts_named_in};
use crate::kube::template::is_placeholder;
use crate::yaml::{Node, Span};
use expressions::TerraformFile;

/// Each with its address, such as `helm_release.mesh`.
pub fn releases(
    workspace: &Workspace,
    path: &TreePath,
) -> Result<Vec<(String, HelmRelease)>, Unchecked> {
    let mut found = Vec::new();
    let Some(source) = workspace
        .files
        .source(path)
        .ok()
        .filter(|source| source.text().contains("helm"))
    else {
        return Ok(found);
    };
    let file = TerraformFile {
        source,
        folder: path.parent(),
    };
    let body = match file.parse() {
        Ok(body) => body,
        Err((at, cause)) if chart_named_in(&file.source).is_some() => {
            return Err(Unchecked::new(UncheckedKind::InvalidValues, at, cause));
        }
        Err(_) => return Ok(found),
    };
    for block in body.get_blocks("resource") {
        if let [kind, name] = &block.labels[..]
            && kind.as_str() == "helm_release"
            && let Some(release) = release_of(workspace, &file, &body, block)
        {
            found.push((format!("helm_release.{}", name.as_str()), release));
        }
    }
    Ok(found)
}

/// For a module that is given one of Istio's charts. It may hand its arguments to a `helm_release` in any form.
pub fn installing_module(workspace: &Workspace, path: &TreePath) -> Option<Unchecked> {
    let source = workspace.files.source(path).ok()?;
    let charts: Vec<Span> = charts_named_in(&source).collect();
    let folder = path.parent();
    let body = charts
        .first()
        .and_then(|_| TerraformFile { source, folder }.parse().ok())?;
    let modules: Vec<_> = body
        .get_blocks("module")
        .filter_map(|module| module.span())
        .collect();
    let is_in_module = |at: &Span| modules.iter().any(|own| own.contains(&at.range().start));
    let at = charts.into_iter().find(is_in_module)?;
    Some(Unchecked::new(
        UncheckedKind::UnseenValues,
        at,
        "a Terraform module installs it",
    ))
}

fn release_of(
    workspace: &Workspace,
    file: &TerraformFile,
    all: &Body,
    block: &Block,
) -> Option<HelmRelease> {
    let attribute = |key| Some(file.node(&block.body.get_attribute(key)?.value));
    let chart = attribute("chart")?;
    let local = file
        .path(&block.body.get_attribute("chart")?.value)
        .filter(|_| attribute("repository").is_none());
    let mut release = match local
        .and_then(|folder| HelmRelease::at(workspace, &folder, &mut Inputs::default()))
    {
        Some(local) => Some(local).filter(|local| local.chart.gives_only_releases())?,
        None => PublishedChart::named(&chart, attribute("version").as_ref(), || {
            repository_of(file, all, block)
        })?
        .into_release(),
    };
    release.name = attribute("name").and_then(|name| Some(name.text()?.into()));
    release.namespace = attribute("namespace").and_then(|name| Some(name.text()?.into()));
    if let Some(values) = block.body.get_attribute("values") {
        match values.value.as_array() {
            Some(items) => release
                .values
                .extend(items.iter().map(|item| values_of(file, item))),
            None => release.values.push(values_of(file, &values.value)),
        }
    }
    for key in ["set", "set_list", "set_sensitive"] {
        let mut items: Vec<Node> = block
            .body
            .get_blocks(key)
            .map(|block| file.block(block))
            .collect();
        match attribute(key) {
            Some(list) if list.is_list() => items.extend_from_slice(list.items()),
            other => items.extend(other),
        }
        release.values.extend(
            items
                .iter()
                .map(|item| set_of(item, key == "set_sensitive")),
        );
    }
    for unfollowed in block
        .body
        .blocks()
        .filter(|inner| ["dynamic", "postrender"].contains(&inner.ident.as_str()))
    {
        release.values.push(HelmValues::unseen(
            &file.opaque(unfollowed.ident.span()),
            "Terraform makes these settings when it runs",
        ));
    }
    Some(release)
}

/// Its text, and that of the local value or variable which it names, if this file defines that.
fn repository_of(file: &TerraformFile, all: &Body, block: &Block) -> String {
    let mut text = block
        .body
        .get_attribute("repository")
        .map_or("", |attribute| file.text(attribute.value.span()))
        .to_owned();
    let name = text.split('.').nth(1).unwrap_or_default().to_owned();
    for locals in all.get_blocks("locals") {
        text.extend(
            locals
                .body
                .get_attribute(&name)
                .map(|local| file.text(local.span())),
        );
    }
    let is_named = |variable: &&Block| {
        variable
            .labels
            .first()
            .is_some_and(|label| label.as_str() == name)
    };
    text.extend(
        all.get_blocks("variable")
            .filter(is_named)
            .map(|variable| file.text(variable.span())),
    );
    text
}

fn values_of(file: &TerraformFile, item: &Expression) -> HelmValues {
    let call = item
        .as_func_call()
        .and_then(|call| Some((call.name.name.as_str(), call.args.iter().next()?)));
    let known = match (item, call) {
        (Expression::HeredocTemplate(_), _) => file.heredoc(item).map(HelmValues::Template),
        (Expression::Parenthesis(inner), _) => Some(values_of(file, inner.inner())),
        // The old way to write any expression is in quotes.
        (Expression::StringTemplate(template), _) => {
            let only = template
                .iter()
                .next()
                .filter(|_| template.len() == 1)
                .and_then(|part| part.as_interpolation());
            only.map(|interpolation| values_of(file, &interpolation.expr))
        }
        (Expression::String(_), _) => Some(HelmValues::Inline(file.node(item))),
        (_, Some(("file", path))) => file.path(path).map(HelmValues::File),
        (_, Some(("templatefile", path))) => file.path(path).map(HelmValues::TemplateFile),
        (_, Some(("yamlencode" | "jsonencode", values))) => {
            Some(HelmValues::Inline(file.node(values)))
        }
        _ => None,
    };
    known.unwrap_or_else(|| {
        HelmValues::unseen(&file.opaque(item.span()), "these values are an expression")
    })
}

fn set_of(item: &Node, is_sensitive: bool) -> HelmValues {
    let (Some(name), Some(value)) = (
        item.get("name").filter(|name| !is_placeholder(name)),
        item.get("value"),
    ) else {
        return HelmValues::unseen(item, "these values are an expression");
    };
    let items: Vec<_> = value.items().iter().filter_map(Node::text).collect();
    let text = match value.text() {
        _ if is_sensitive => "${sensitive}".into(),
        Some(text) => text.into_owned(),
        None => format!("{{{}}}", items.join(",")),
    };
    let as_string = matches!(item.str_at("type"), Some("string" | "literal"));
    HelmValues::set(
        &name.text().unwrap_or_default(),
        &text,
        as_string,
        &name.origin,
    )
}
